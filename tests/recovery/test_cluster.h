#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/base/settings.h"
#include "common/rpc/network.h"
#include "proto/job_service.pb.h"

namespace weir {
class JobManager;
class SourcePacer;
class TaskManager;
}  // namespace weir

namespace weir::test {

// The real job manager and task managers in one process. Failed calls throw.
// Threading: any thread may call Watch; the rest is confined to one.
class TestCluster {
 public:
  // `pacer` must outlive it.
  TestCluster(Settings settings, size_t task_managers, SourcePacer& pacer);
  ~TestCluster();

  // They end without a word to the job manager, and their memory and working files are gone.
  void KillTaskManagers();
  void StartTaskManagers();

  std::string Submit(const proto::Plan& plan);
  // All that a job says, up to its end.
  std::vector<proto::JobEvent> Watch(const std::string& job_id);
  proto::JobStatus Cancel(const std::string& job_id);
  void Rescale(const std::string& job_id, uint32_t parallelism);
  proto::SavepointSummary Inspect(const std::string& path);

  // These return the folder that they wrote.
  std::string Checkpoint(const std::string& job_id);
  std::string Stop(const std::string& job_id, const std::string& directory);

 private:
  Settings settings_;
  SourcePacer& pacer_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<JobManager> job_manager_;
  std::vector<std::unique_ptr<TaskManager>> task_managers_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace weir::test
