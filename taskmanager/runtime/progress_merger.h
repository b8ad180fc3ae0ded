#pragma once

#include <cstddef>
#include <vector>

#include "taskmanager/exchange/element.h"

namespace weir {

// A task's progress, from that of its channels.
//  - The watermark is the minimum over the channels that are active, and never goes back.
//  - With none active the task is idle. Its watermark is then at least the lowest that an idle
//    channel has reached, so it does not matter whether one that never had any went idle first.
//  - Channels that have ended do not count: their +infinity must not close a window that an idle
//    one may still fill.
//  - The channels of a team are idle only when all of them are. Their producers all hear the same,
//    so one that still says idle while another is active has merely not had its turn yet.
class ProgressMerger {
 public:
  // One entry per channel: its team, as the index of that team's first channel. Each begins active,
  // without a watermark.
  explicit ProgressMerger(const std::vector<size_t>& teams);

  void Update(size_t channel, Progress progress);
  void End(size_t channel);

  Progress merged() const { return merged_; }
  bool AllEnded() const { return open_ == 0; }

 private:
  struct Channel {
    Progress progress;
    size_t team = 0;
    bool ended = false;
    bool team_is_active = false;  // Kept in the first channel of each team.

    bool HasMore() const { return !ended && progress.watermark != kEndOfTime; }
  };

  void Merge();
  EventTime LowestReached() const;

  std::vector<Channel> channels_;
  size_t open_;
  Progress merged_;
};

}  // namespace weir
