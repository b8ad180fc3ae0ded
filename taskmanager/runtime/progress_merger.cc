#include "taskmanager/runtime/progress_merger.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/error.h"

namespace weir {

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
  std::optional<EventTime> lowest;
  for (const auto& [progress, ended] : channels_) {
    if (ended || progress.idle) continue;
    lowest = std::min(lowest.value_or(kEndOfTime), progress.watermark);
  }
  merged_ = {.watermark = std::max(merged_.watermark, lowest.value_or(kNoWatermark)),
             .idle = !lowest};
}

}  // namespace weir
