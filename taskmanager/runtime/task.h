#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "taskmanager/exchange/inbox.h"
#include "taskmanager/exchange/origins.h"
#include "taskmanager/exchange/task_outputs.h"
#include "taskmanager/runtime/environment.h"
#include "taskmanager/runtime/task_metrics.h"

namespace weir {

// One subtask of a vertex. Batches and the job manager's orders take turns on its thread.
// Threading: wire it first. Then one thread calls Run, and any thread the rest.
class Task {
 public:
  // `environment` must outlive it.
  Task(const Environment& environment, uint32_t vertex, uint32_t subtask);

  const proto::TaskId& id() const { return id_; }
  Inbox& inbox() { return inbox_; }
  void AddOutput(OutputEdge edge) { edges_.push_back(std::move(edge)); }
  // Once for each channel of the inbox, in their order.
  void AddHeard(Origins origins) { heard_.push_back(std::move(origins)); }
  // For a task that makes watermarks.
  void SetOrigin(Origins origin) { origin_ = std::move(origin); }

  // Restores, then works until the stop or until it fails, which it reports. When it returns, its
  // operators and state are gone.
  void Run();

  // Only a task that reads a table acts on a trigger. The others get the barrier from their input.
  void TriggerCheckpoint(const proto::Barrier& barrier);
  void CompleteCheckpoint(uint64_t id);
  void AbortCheckpoint(uint64_t id);
  // Has a task that reads a table act as if that had ended.
  void EndSource();

  void AppendMetrics(MetricsList& list) const { metrics_.AppendTo(id_.subtask(), list); }

 private:
  class Loop;

  // What the task has yet to act on. A task that was blocked for long thus skips the checkpoints
  // that were given up meanwhile.
  struct Orders {
    std::vector<uint64_t> completed;
    std::optional<uint64_t> aborted;
    std::optional<proto::Barrier> trigger;
    bool ends_source = false;
  };

  template <typename Change>
  void Order(Change change);
  Orders TakeOrders();

  const Environment& environment_;
  proto::TaskId id_;
  Inbox inbox_;
  std::vector<OutputEdge> edges_;
  std::vector<Origins> heard_;
  Origins origin_;
  TaskMetrics metrics_;

  std::mutex mutex_;
  Orders orders_;
};

}  // namespace weir
