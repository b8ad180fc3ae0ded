#pragma once

#include <vector>

#include "taskmanager/operators/aggregate/slice_merge.h"
#include "taskmanager/operators/aggregate/slices.h"
#include "taskmanager/operators/operator.h"

namespace weir {

// Turns closed windows into rows. It holds about one batch at a time however large a window is, and
// fills a batch from many windows when they are small.
class WindowResults {
 public:
  // The references must outlive it.
  WindowResults(const Aggregation& aggregation, Schema output, WindowTime& time, Slices& slices,
                OperatorState& state);

  // Emits the batches that become full.
  void Add(const Slices::Due& window, Output& out);
  void Flush(Output& out);

 private:
  void MergeNextGroup(SliceMerge& groups, EventTime end);
  void FeedValues(uint32_t call, SliceMerge& values, GroupIndex first);
  void FoldIntoRunning(const Slices::Due& window, std::span<SliceMerge> values, GroupIndex first);

  const Aggregation& aggregation_;
  const Windows windows_;
  const Schema output_;
  WindowTime& time_;
  Slices& slices_;
  OperatorState& state_;

  // The rows not yet emitted.
  StringList keys_;
  std::vector<EventTime> ends_;
  std::vector<uint8_t> changed_;  // For CUMULATE: whether the last step has rows of the group.
  GroupStates states_;
  std::string subkey_;
};

}  // namespace weir
