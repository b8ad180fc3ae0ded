#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "taskmanager/exchange/task_outputs.h"
#include "taskmanager/operators/operator.h"
#include "taskmanager/runtime/environment.h"
#include "taskmanager/runtime/task_metrics.h"
#include "taskmanager/state/task_state.h"

namespace weir {

class WatermarkAssigner;

// The operators of one subtask of a vertex. Rows flow through them by nested calls. Every other
// event visits them in the order of their nodes, which puts each after all that feed it, and only
// then leaves the task. So what an operator emits for an event precedes the event everywhere.
// Threading: confined to the task's thread. All that it is given must outlive it.
class Chain {
 public:
  // Builds the operators, which restores their state. `origin` is the task itself, if it makes
  // watermarks.
  Chain(const Environment& environment, const proto::TaskId& task, Origins origin, TaskState& state,
        TaskOutputs& outputs, TaskMetrics& metrics);
  ~Chain();

  bool has_source() const { return source_ != nullptr; }
  bool ended() const { return ended_; }

  // Requires a source that has not ended.
  SourceOperator::PollResult PollSource();

  void OnBatch(size_t input, const Batch& batch);
  void OnInputProgress(const Progress& progress);
  // Wakes the operators whose time has come.
  void WakeOperators();
  Instant NextWakeUp() const;
  void OnInputDry();
  void OnBarrier(const proto::Barrier& barrier);
  void OnCheckpointComplete(CheckpointId id);
  void OnEndOfInput();

  // Asks the operators about their present state, for the metrics.
  void PublishGauges();

 private:
  class Step;

  // Books the time of each visit to its operator.
  template <typename Visit>
  void ForEachStep(Visit visit);

  OperatorContext ContextFor(uint32_t node, const proto::TaskId& task, TaskState& state);
  void Connect(Step& step, const proto::Node& node);
  void SendResults(const Batch& batch) const;
  Progress FirstProgress();
  void OnProgress(const Progress& progress);
  void OnOwnProgress(EventTime watermark, bool idle);
  void OnSourceIdleness(bool idle);

  const Environment& environment_;
  const Origins origin_;
  TaskOutputs& outputs_;
  TaskMetrics& metrics_;
  std::atomic<bool> cancelled_ = false;
  const std::stop_callback<std::function<void()>> on_stop_{environment_.stop,
                                                           [this] { cancelled_ = true; }};
  std::vector<std::unique_ptr<Step>> steps_;
  SourceOperator* source_ = nullptr;
  WatermarkAssigner* assigner_ = nullptr;  // The first operator, if it is one.

  std::optional<Progress> progress_;
  EventTime passed_on_ = kNoWatermark;  // That watermark, less the delays of the operators.
  CheckpointId last_barrier_ = 0;
  bool is_saving_ = false;
  bool ended_ = false;
};

}  // namespace weir
