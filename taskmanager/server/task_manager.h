#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/base/error.h"
#include "common/base/settings.h"

namespace weir {

class Network;
class SourcePacer;

// Runs tasks for the job manager at `jobmanager.rpc.address` and `jobmanager.rpc.port`. It attaches
// in the background, and again whenever the job manager is lost.
class TaskManager {
 public:
  // Called at most once, on a thread of the task manager, when it has given up for good: the job
  // manager refused its token or its registration.
  using OnRefused = std::function<void(const Error&)>;

  // `network` and `pacer` must outlive it. Paths in `settings` are absolute. Throws if its port is
  // in use.
  TaskManager(const Settings& settings, Network& network, const std::string& token,
              OnRefused on_refused = {}, SourcePacer* pacer = nullptr);
  // Cancels its tasks, waits for their threads and removes its working files.
  ~TaskManager();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir
