#pragma once

#include <future>
#include <memory>
#include <string>

#include "common/base/settings.h"
#include "common/rpc/network.h"

namespace weir {

class JobManager;
class TaskManager;

// A job manager and a task manager inside this process, joined by in-process channels, so that no
// port is opened. The task manager has slots for any job. Jobs end with the cluster.
// Threading: confined to one thread.
class EmbeddedCluster {
 public:
  // Starts the job manager, which is all that planning needs.
  explicit EmbeddedCluster(const Settings& settings);
  // Requires that no call is in flight.
  ~EmbeddedCluster();

  std::shared_ptr<grpc::Channel> Dial();

  bool has_task_manager() const { return task_manager_ != nullptr; }

  // It starts with the first job, and takes that job's settings, so that a script can SET its
  // memory or its folder. The future gets an error if the job manager refuses it.
  std::future<void> StartTaskManager(const Settings& job_settings);

 private:
  Settings settings_;
  std::string token_;
  std::unique_ptr<Network> network_;
  std::promise<void> refusal_;
  std::unique_ptr<JobManager> job_manager_;
  std::unique_ptr<TaskManager> task_manager_;
};

}  // namespace weir
