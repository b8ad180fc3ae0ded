#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "common/user_code/library.h"
#include "taskmanager/exchange/exchange.h"
#include "taskmanager/runtime/task.h"

namespace weir {

// The tasks of one attempt that run in this task manager, with their channels and threads.
// A task that fails only reports it. The others run on and the links stay open until the job
// manager answers, so that no peer reports a lost link ahead of the cause.
// Threading: one thread at a time calls it. Only the destructor blocks.
class TaskGroup {
 public:
  // Makes the tasks of the slots that belong to `worker_id`. Peers may send as soon as it returns.
  TaskGroup(proto::Attempt attempt, proto::Deploy deploy, std::string worker_id,
            ExchangeServer& server, Resources resources);
  // Cancels, and waits for the threads.
  ~TaskGroup();

  const proto::Attempt& attempt() const { return environment_.attempt; }

  // `on_exit` is called on the last task's thread, once HasExited holds.
  void Start(std::function<void()> on_exit);
  void Cancel() { stop_.request_stop(); }
  // Whether no task is at work, so that the destructor would not wait.
  bool HasExited() const { return running_ == 0; }

  void TriggerCheckpoint(const proto::Barrier& barrier);
  void CompleteCheckpoint(uint64_t id);
  void AbortCheckpoint(uint64_t id);
  void EndSources(const proto::EndSources& scans);

  void AppendMetrics(MetricsList& list) const;

 private:
  bool IsHere(uint32_t subtask) const;
  bool IsPairwise(uint32_t from_vertex, uint32_t to_vertex, uint32_t input) const;
  void Connect(uint32_t from_vertex, uint32_t to_vertex, uint32_t input,
               std::vector<std::vector<Origins>>& heard);

  const std::vector<user_code::LibraryPtr> libraries_;  // They outlive all that runs their code.
  const std::string worker_id_;
  std::stop_source stop_;
  const Environment environment_;
  std::map<std::pair<uint32_t, uint32_t>, Task> tasks_;  // By vertex and subtask.
  Exchange exchange_;
  std::atomic<size_t> running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace weir
