#pragma once

#include "taskmanager/operators/aggregate/window_progress.h"

namespace weir {

// A phase of a window aggregation that has state. It turns watermarks, the clock and the end of the
// input into one call.
class WindowOperator : public Operator {
 public:
  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) final {
    state_.Maintain();
    progress_.ReadClock();
    AddPartials(batch, out);
  }
  void OnWatermark(EventTime watermark, Output& out) final {
    progress_.OnWatermark(watermark);
    FireDue(out);
  }
  void OnWakeUp(Output& out) final {
    progress_.ReadClock();
    FireDue(out);
  }
  void OnEndOfInput(Output& out) final {
    progress_.OnEndOfInput();
    FireDue(out);
  }

 protected:
  WindowOperator(Aggregation aggregation, const OperatorContext& context)
      : aggregation_(std::move(aggregation)),
        windows_(aggregation_.windows.value()),
        state_(*context.state),
        progress_(aggregation_, context) {}

  virtual void AddPartials(const Batch& batch, Output& out) = 0;
  // Does all that `progress_` has made due.
  virtual void FireDue(Output& out) = 0;

  const Aggregation aggregation_;
  const Windows& windows_;
  OperatorState& state_;
  mutable WindowProgress progress_;  // Converting a time moves its cache.
};

}  // namespace weir
