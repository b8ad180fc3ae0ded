#include "jobmanager/checkpoints/summary.h"

#include <cstdint>
#include <string>

#include "common/base/time.h"
#include "jobmanager/checkpoints/metadata_file.h"

namespace weir {
namespace {

using Operator = proto::SavepointSummary::Operator;

uint64_t TotalSize(const FileSizes& sizes) {
  uint64_t total = 0;
  for (const auto& [path, size] : sizes) total += size;
  return total;
}

void LowerWatermark(int64_t watermark_ms, Operator& summary) {
  if (!summary.has_watermark_ms() || watermark_ms < summary.watermark_ms()) {
    summary.set_watermark_ms(watermark_ms);
  }
}

void AddSplit(const std::string& item, const proto::OperatorSnapshot& snapshot, Operator& summary) {
  const int index = summary.splits_size();
  proto::SavepointSummary::Split& split = *summary.add_splits();
  if (index < snapshot.positions_size()) split.set_position(snapshot.positions(index));
  if (proto::SplitState state; state.ParseFromString(item) && state.has_watermark_ms()) {
    split.set_watermark_ms(state.watermark_ms());
    LowerWatermark(state.watermark_ms(), summary);
  }
}

Operator SummarizeOperator(const Path& directory, const proto::OperatorSnapshot& snapshot) {
  Operator summary;
  *summary.mutable_identity() = snapshot.identity();
  summary.set_parallelism(snapshot.subtasks_size());
  summary.set_late_rows(snapshot.late_rows());
  uint64_t bytes = TotalSize(StateFilesOf(directory, snapshot));
  for (const proto::SubtaskSnapshot& subtask : snapshot.subtasks()) {
    for (const int64_t watermark : subtask.keyed().watermarks_ms()) {
      LowerWatermark(watermark, summary);
    }
    for (const std::string& item : subtask.items()) {
      bytes += item.size();
      if (snapshot.role() == proto::OperatorSnapshot::SOURCE) AddSplit(item, snapshot, summary);
    }
    if (snapshot.role() == proto::OperatorSnapshot::SINK) {
      summary.set_pending_commits(summary.pending_commits() + subtask.items_size());
    }
  }
  if (summary.watermark_ms() == kNoWatermark.time_since_epoch().count()) {
    summary.clear_watermark_ms();
  }
  summary.set_bytes(bytes);
  return summary;
}

}  // namespace

proto::SavepointSummary Summarize(FileSystem& files, const Path& path) {
  const StoredCheckpoint checkpoint = LoadCheckpoint(files, path);
  CheckStateFiles(files, checkpoint);
  const proto::CheckpointMetadata& metadata = checkpoint.metadata;

  proto::SavepointSummary summary;
  summary.set_path(checkpoint.directory);
  summary.set_job_id(metadata.job_id());
  summary.set_job_name(metadata.job_name());
  summary.set_checkpoint_id(metadata.checkpoint_id());
  summary.set_kind(metadata.kind());
  summary.set_time_ms(metadata.time_ms());
  summary.set_max_parallelism(metadata.max_parallelism());
  summary.set_format_version(checkpoint.format_version);
  summary.set_bytes(metadata.ByteSizeLong() + TotalSize(StateFilesOf(checkpoint)));
  for (const proto::OperatorSnapshot& snapshot : metadata.operators()) {
    *summary.add_operators() = SummarizeOperator(checkpoint.directory, snapshot);
  }
  return summary;
}

}  // namespace weir
