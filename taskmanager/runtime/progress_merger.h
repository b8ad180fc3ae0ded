#pragma once

#include <cstddef>
#include <vector>

#include "taskmanager/exchange/element.h"

namespace weir {

// A task's progress, from that of its channels.
//  - The watermark is the minimum over the channels that are active, and never goes back.
//  - With none active the task is idle and its watermark stays, also if some have ended: their
//    +infinity must not close a window that an idle one may still fill.
class ProgressMerger {
 public:
  // Each begins active, without a watermark.
  explicit ProgressMerger(size_t channels) : channels_(channels), open_(channels) {}

  void Update(size_t channel, Progress progress);
  void End(size_t channel);

  Progress merged() const { return merged_; }
  bool AllEnded() const { return open_ == 0; }

 private:
  struct Channel {
    Progress progress;
    bool ended = false;
  };

  void Merge();

  std::vector<Channel> channels_;
  size_t open_;
  Progress merged_;
};

}  // namespace weir
