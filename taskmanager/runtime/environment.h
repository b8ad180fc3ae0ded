#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>

#include "common/base/settings.h"
#include "common/data/batch.h"
#include "proto/worker_service.pb.h"
#include "taskmanager/state/memory_budget.h"
#include "taskmanager/state/store.h"

namespace weir {

class SourcePacer;

// The job manager, as tasks see it. Thread-safe.
class ManagerLink {
 public:
  virtual ~ManagerLink() = default;
  // Never blocks. Messages keep their order, and are dropped once the job manager is lost.
  virtual void Send(proto::WorkerMessage message) = 0;
  // Blocks until the job manager has room. Throws kCancelled on `stop`, or if the attempt is over.
  virtual void PushResults(const proto::PushResultsRequest& request,
                           const std::stop_token& stop) = 0;
};

// What a task manager lends to an attempt.
struct Resources {
  std::shared_ptr<ManagerLink> manager;
  MemoryBudget* budget = nullptr;
  std::function<std::unique_ptr<Store>()> open_store;
  SourcePacer* pacer = nullptr;  // Without one, sources read as fast as their consumers allow.
};

// What the tasks of one attempt share. Nothing in it changes while they run.
struct Environment {
  proto::Attempt attempt;
  proto::Deploy deploy;
  Settings settings;
  Resources resources;
  std::stop_token stop;

  void Report(proto::WorkerMessage message) const;
  // Silent after the stop, when a failure only follows from it.
  void ReportFailure(const Error& error) const;
};

}  // namespace weir
