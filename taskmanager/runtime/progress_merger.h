#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "taskmanager/exchange/element.h"

namespace weir {

// A task's progress, from that of its channels.
//  - An origin is active while any channel says so. One that says otherwise has either not had its
//    turn yet, and owes that origin's rows, or is merely the first to tell.
//  - The watermark is the minimum over the channels that hear an active origin, and never goes
//  back.
//  - With none active the task is idle. Origins that never had a watermark then count as the first
//    to have gone idle, so their true order does not matter.
//  - Channels that have ended do not count: their +infinity must not close a window that an idle
//    one may still fill.
class ProgressMerger {
 public:
  // For each channel, the origins that it hears.
  explicit ProgressMerger(const std::vector<Origins>& heard);

  void Update(size_t channel, Progress progress);
  void End(size_t channel);
  bool AllEnded() const { return open_ == 0; }

  // Tells how the task's progress has changed since the last call, in up to two steps. Requires
  // that every channel has been updated.
  void Merge(absl::FunctionRef<void(const Progress&)> publish);

 private:
  struct Channel {
    Origins heard;
    Progress progress;
    bool ended = false;

    bool HasMore() const { return !ended && progress.watermark != kEndOfTime; }
  };

  // Not below the one published.
  EventTime WatermarkOf(const Origins& origins) const;

  std::vector<Channel> channels_;
  size_t open_;
  Origins heard_;
  Origins with_watermark_;
  EventTime watermark_ = kNoWatermark;
  std::optional<Origins> active_;  // Nothing until the first Merge.
};

}  // namespace weir
