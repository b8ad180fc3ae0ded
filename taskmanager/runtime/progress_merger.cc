#include "taskmanager/runtime/progress_merger.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/error.h"

namespace weir {

ProgressMerger::ProgressMerger(const std::vector<size_t>& teams) : open_(teams.size()) {
  for (const size_t team : teams) channels_.push_back({.team = team});
}

void ProgressMerger::Update(size_t channel, Progress progress) {
  Progress& known = channels_[channel].progress;
  if (progress.watermark > known.watermark) {
    known = {.watermark = progress.watermark, .idle = false};
    Merge();
  }
  if (progress.idle != known.idle) {
    known.idle = progress.idle;
    Merge();
  }
}

void ProgressMerger::End(size_t channel) {
  if (std::exchange(channels_[channel].ended, true)) throw Invalid("a channel ended twice");
  --open_;
  Merge();
}

void ProgressMerger::Merge() {
  for (Channel& channel : channels_) {
    channel.team_is_active = false;
    if (!channel.HasMore() || !channel.progress.idle) channels_[channel.team].team_is_active = true;
  }
  std::optional<EventTime> lowest;
  if (std::ranges::none_of(channels_, &Channel::HasMore)) lowest = kEndOfTime;
  for (const Channel& channel : channels_) {
    if (!channel.HasMore() || !channels_[channel.team].team_is_active) continue;
    lowest = std::min(lowest.value_or(kEndOfTime), channel.progress.watermark);
  }
  merged_ = {.watermark = std::max(merged_.watermark, lowest ? *lowest : LowestReached()),
             .idle = !lowest};
}

EventTime ProgressMerger::LowestReached() const {
  std::optional<EventTime> lowest;
  for (const Channel& channel : channels_) {
    if (!channel.HasMore() || channel.progress.watermark == kNoWatermark) continue;
    lowest = std::min(lowest.value_or(kEndOfTime), channel.progress.watermark);
  }
  return lowest.value_or(kNoWatermark);
}

}  // namespace weir
