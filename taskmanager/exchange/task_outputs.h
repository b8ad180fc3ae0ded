#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "common/data/key_encoding.h"
#include "taskmanager/exchange/channel_writer.h"

namespace weir {

// From one node of a task to the subtasks of one node of another vertex.
struct OutputEdge {
  uint32_t node = 0;       // The producing one.
  bool late_rows = false;  // Which of its outputs.
  // Rows go to the owner of these columns' key group. Without them, whole batches go round-robin.
  std::optional<std::vector<uint32_t>> keys;
  std::vector<ChannelWriter*> channels;  // In the order of the subtasks.
};

// All channels that leave a task. Confined to the task's thread.
class TaskOutputs {
 public:
  TaskOutputs(std::vector<OutputEdge> edges, uint32_t subtask, uint32_t key_groups,
              std::stop_token stop);

  // The indexes of the edges that leave `node`.
  std::vector<size_t> EdgesOf(uint32_t node, bool late_rows = false) const;

  // Blocks while a channel is out of credit, and throws kCancelled on `stop`.
  void Emit(size_t edge, const Batch& batch);
  // Never waits for credit.
  void Broadcast(const Element& element);

  // Hands over all that is gathered. Call it before the task waits for anything.
  void Flush();
  // Call it between batches, so that a busy task holds nothing back for long.
  void FlushIfDue();

 private:
  void Partition(const OutputEdge& edge, const Batch& batch);
  uint32_t OwnerOf(std::string_view key, const OutputEdge& edge) const;
  void Write(ChannelWriter& channel, Batch batch);

  const std::vector<OutputEdge> edges_;
  const uint32_t key_groups_;
  const std::stop_token stop_;
  std::vector<size_t> turns_;  // Per edge, for round-robin.
  KeyEncoder encoder_;
  std::vector<std::vector<RowIndex>> rows_by_consumer_;
  Instant flushed_at_;
};

}  // namespace weir
