#pragma once

#include <optional>
#include <string>
#include <vector>

#include "taskmanager/operators/aggregate/time_map.h"
#include "taskmanager/operators/aggregate/value_counts.h"
#include "taskmanager/state/timers.h"

namespace weir {

// The state of a window aggregation. Each key group has a map per slice, from a group's key to its
// packed accumulators, and likewise for its counted values. So a window fires by merging a few
// sorted maps and ends by dropping them whole, with one timer per key group instead of per key.
//
// CUMULATE folds each step into one running map, so a step costs what it adds and what it emits.
class Slices {
 public:
  struct Slice {
    EventTime end;
    bool one_window = false;  // As in Partial.

    int64_t tag() const { return 2 * end.time_since_epoch().count() + (one_window ? 1 : 0); }
    std::string map() const { return TimeMap::NameOf(end) + (one_window ? "w" : ""); }
  };

  // A window of one key group that is ready to be emitted.
  struct Due {
    KeyGroup group = 0;
    EventTime end;
    std::vector<std::string> maps;  // For CUMULATE, the running map and then the step's.
  };

  // Both must outlive it.
  Slices(const Aggregation& aggregation, OperatorState& state);

  MapTable& groups() { return groups_; }
  ValueCounts& values() { return values_; }

  static constexpr std::string_view kRunningMap{};

  // Makes sure that the windows over a slice fire, from the one that ends at `first_open_end` on.
  void Schedule(KeyGroup group, const Slice& slice, EventTime first_open_end);

  // The last instant of the earliest window, or kEndOfTime.
  EventTime NextDue() const { return timers_.Earliest(); }
  // The earliest window that a local watermark has closed. Finish it before asking again.
  std::optional<Due> PopDue(EventTime watermark);
  // Drops the slices that no later window needs, and schedules the next window if any remain.
  void Finish(const Due& window);

 private:
  bool EndsCycle(EventTime end) const { return windows_.LastEnd(Windows::LastInstant(end)) == end; }
  void Drop(KeyGroup group, std::string_view map);
  void FinishHop(const Due& window);

  const Windows windows_;
  const bool spread_;
  MapTable& groups_;
  ValueCounts values_;
  MapTable& hop_slices_;  // Per key group, the slices that have rows. Most may have none.
  Timers& timers_;
};

}  // namespace weir
