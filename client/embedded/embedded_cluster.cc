#include "client/embedded/embedded_cluster.h"

#include "common/base/setting_keys.h"
#include "common/base/text.h"
#include "jobmanager/server/job_manager.h"
#include "taskmanager/server/task_manager.h"

namespace weir {
namespace {

// A script written for a real cluster may name addresses and slots. None applies here.
Settings ForThisProcess(Settings settings) {
  for (const std::string_view key :
       {keys::kJobManagerAddress.name, keys::kJobManagerPort.name, keys::kJobManagerBindHost.name,
        keys::kTaskManagerHost.name, keys::kTaskManagerBindHost.name,
        keys::kTaskManagerDataPort.name}) {
    settings.Reset(key);
  }
  settings.Set(keys::kTaskSlots.name, "1000000");
  // Neither part can die alone, but Ctrl-Z silences both.
  settings.Set(keys::kHeartbeatTimeout.name, "3650 d");
  // Plans carry these. As the cluster's defaults they would outlive a RESET.
  settings.Reset(keys::kRecoveryPath.name);
  settings.Reset(keys::kIgnoreUnclaimedState.name);
  return settings;
}

}  // namespace

EmbeddedCluster::EmbeddedCluster(const Settings& settings)
    : settings_(ForThisProcess(settings)),
      token_(RandomId()),
      network_(MakeInProcessNetwork()),
      job_manager_(std::make_unique<JobManager>(settings_, *network_, token_,
                                                JobManager::Mode::kEmbedded)) {}

EmbeddedCluster::~EmbeddedCluster() = default;

std::shared_ptr<grpc::Channel> EmbeddedCluster::Dial() {
  return network_->Dial(job_manager_->address(), token_);
}

std::future<void> EmbeddedCluster::StartTaskManager(const Settings& job_settings) {
  Settings settings = settings_;
  settings.Overlay(job_settings);
  task_manager_ = std::make_unique<TaskManager>(
      ForThisProcess(settings), *network_, token_,
      [this](const Error& error) { refusal_.set_exception(std::make_exception_ptr(error)); });
  return refusal_.get_future();
}

}  // namespace weir
