#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "taskmanager/operators/aggregate/aggregation.h"
#include "taskmanager/operators/aggregate/partial.h"
#include "taskmanager/operators/operator.h"
#include "taskmanager/state/operator_state.h"

namespace weir {

// How far time has come for one subtask of a window aggregation, by watermarks or by the clock, and
// so which windows a row still counts in. A window closes, and after the allowed lateness expires.
// Each key group keeps its own progress across a restore, so no window closes twice.
class WindowProgress {
 public:
  // The ends of a run of windows.
  struct Range {
    EventTime first;
    EventTime last;
    bool whole = true;  // None of the slice's windows has expired.
  };

  // Both must outlive it.
  WindowProgress(const Aggregation& aggregation, const OperatorContext& context);

  // Of these two, only the one that the windows go by has an effect.
  void OnWatermark(EventTime watermark);
  void ReadClock();
  void OnEndOfInput() { closed_ = expired_ = kEndOfTime; }

  // The windows whose last instant is at or before these have closed, and have expired.
  EventTime closed() const { return closed_; }
  EventTime expired() const { return expired_; }
  bool HasClosed(EventTime end, KeyGroup group);

  // The windows that a partial counts in. If there are none, its rows are counted as late, unless
  // they fall between windows. Under processing time this gives the partial its slice.
  std::optional<Range> Place(Partial& partial, KeyGroup group);
  // Whether Place would count a row of this local time as late.
  bool IsLate(EventTime time, KeyGroup group);

  // When the clock closes the window with this last instant. kEndOfTime if watermarks do.
  EventTime WakeUpTimeFor(EventTime last_instant);
  // The watermark that closes it. kEndOfTime if the clock does.
  EventTime WatermarkFor(EventTime last_instant);

  WindowTime& time() { return time_; }

 private:
  void Advance(EventTime watermark);
  EventTime ExpiredAt(EventTime watermark);
  EventTime ExpiredIn(KeyGroup group);
  const Range& WindowsOver(EventTime slice_end);

  const Aggregation& aggregation_;
  const Windows& windows_;
  OperatorState& state_;
  const Clock& clock_;
  std::atomic<uint64_t>& late_rows_;
  WindowTime time_;

  EventTime watermark_ = kNoWatermark;
  EventTime closed_ = kNoWatermark;
  EventTime expired_ = kNoWatermark;
  EventTime arrival_slice_end_;

  EventTime last_slice_end_ = kNoWatermark;  // Neighbouring partials mostly share a slice.
  Range last_windows_;
};

}  // namespace weir
