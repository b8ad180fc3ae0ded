#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "taskmanager/runtime/task_group.h"
#include "taskmanager/server/manager_stream.h"

namespace weir {

// The task manager's side of worker_service.proto: it registers, heartbeats and follows the job
// manager's orders. It never waits for a task, so it answers whatever the tasks are stuck in.
// Threading: confined to one thread.
class Worker {
 public:
  // `resources` lacks the manager. `exchange` must outlive it.
  Worker(ExchangeServer& exchange, Resources resources);
  // Waits for all tasks.
  ~Worker();

  // Attaches as a new worker, and serves until the job manager is lost or `stop` is requested. Then
  // it cancels all tasks, and returns the reason.
  Error Serve(const std::shared_ptr<grpc::Channel>& channel, proto::Register registration,
              Duration timeout, const std::stop_token& stop);

  // Whether the last Serve got as far as registering.
  bool was_registered() const { return !id_.empty(); }

  // Between two calls of Serve.
  void Rest(Duration pause, const std::stop_token& stop);

 private:
  using AttemptKey = std::pair<std::string, uint64_t>;

  // Cancelled tasks whose threads have not all returned.
  struct Ending {
    std::unique_ptr<TaskGroup> tasks;
    std::optional<Instant> answer_by;  // While the job manager waits for Released.
  };

  // What other threads have for this one.
  struct News {
    std::vector<proto::ManagerMessage> messages;
    std::optional<Error> stream_end;
    bool any = false;
  };

  template <typename Change>
  void Post(Change change);
  News AwaitNews(Instant deadline, const std::stop_token& stop);

  [[noreturn]] void Loop(const std::stop_token& stop);
  Instant NextDeadline() const;
  void Handle(proto::ManagerMessage& message);
  void HandleForAttempt(proto::ManagerMessage& message);
  void Register(const proto::Hello& hello);
  void Deploy(const proto::Attempt& attempt, proto::Deploy deploy);
  void Release(const proto::Attempt& attempt);
  void SendHeartbeat();
  void Reap();

  ExchangeServer& exchange_;
  const Resources resources_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  News news_;

  std::shared_ptr<ManagerStream> stream_;
  proto::Register registration_;
  std::string id_;
  Duration heartbeat_interval_{};
  Duration heartbeat_timeout_{};
  Instant last_heard_;
  Instant next_heartbeat_;

  std::map<AttemptKey, std::unique_ptr<TaskGroup>> running_;
  std::list<Ending> ending_;
};

}  // namespace weir
