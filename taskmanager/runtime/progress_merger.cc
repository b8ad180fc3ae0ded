#include "taskmanager/runtime/progress_merger.h"

#include <algorithm>
#include <utility>

#include "common/base/error.h"

namespace weir {

ProgressMerger::ProgressMerger(const std::vector<Origins>& heard) : open_(heard.size()) {
  for (const Origins& origins : heard) {
    channels_.emplace_back().heard = origins;
    heard_ |= origins;
  }
}

void ProgressMerger::Update(size_t channel, Progress progress) {
  Progress& known = channels_[channel].progress;
  if (progress.watermark > known.watermark && progress.watermark != kEndOfTime) {
    with_watermark_ |= progress.active;
  }
  known = {std::max(known.watermark, progress.watermark), std::move(progress.active)};
}

void ProgressMerger::End(size_t channel) {
  if (std::exchange(channels_[channel].ended, true)) throw Invalid("a channel ended twice");
  --open_;
}

void ProgressMerger::Merge(absl::FunctionRef<void(const Progress&)> publish) {
  const auto move_to = [&](EventTime watermark, const Origins& active) {
    if (watermark == watermark_ && active == active_) return;
    watermark_ = watermark;
    active_ = active;
    publish({watermark, active});
  };
  if (std::ranges::none_of(channels_, &Channel::HasMore)) return move_to(kEndOfTime, heard_);

  Origins active;
  for (const Channel& channel : channels_) {
    if (channel.HasMore()) active |= channel.progress.active;
  }
  if (active.empty()) {
    const EventTime last = WatermarkOf(with_watermark_);
    if (last > watermark_) move_to(last, with_watermark_);
  }
  move_to(WatermarkOf(active), active);
}

EventTime ProgressMerger::WatermarkOf(const Origins& origins) const {
  EventTime lowest = kEndOfTime;
  for (const Channel& channel : channels_) {
    if (channel.HasMore() && channel.heard.Intersects(origins)) {
      lowest = std::min(lowest, channel.progress.watermark);
    }
  }
  return lowest == kEndOfTime ? watermark_ : std::max(watermark_, lowest);
}

}  // namespace weir
