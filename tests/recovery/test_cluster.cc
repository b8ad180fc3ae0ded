#include "tests/recovery/test_cluster.h"

#include <grpcpp/channel.h>

#include <utility>

#include "common/base/setting_keys.h"
#include "common/rpc/status.h"
#include "jobmanager/server/job_manager.h"
#include "proto/job_service.grpc.pb.h"
#include "taskmanager/server/task_manager.h"

namespace weir::test {
namespace {

using Stub = proto::JobService::Stub;

constexpr const char* kToken = "test";

template <typename Request, typename Response>
Response Call(const std::shared_ptr<grpc::Channel>& channel,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  grpc::ClientContext context;
  Response response;
  ThrowIfFailed((Stub(channel).*method)(&context, request, &response));
  return response;
}

template <typename Request>
Request About(const std::string& job_id) {
  Request request;
  request.set_job_id(job_id);
  return request;
}

}  // namespace

TestCluster::TestCluster(Settings settings, size_t task_managers, SourcePacer& pacer)
    : settings_(std::move(settings)),
      pacer_(pacer),
      network_(MakeInProcessNetwork()),
      task_managers_(task_managers) {
  settings_.Set(keys::kTaskSlots.name, "1000");
  settings_.Set(keys::kHeartbeatTimeout.name, "1 d");
  job_manager_ =
      std::make_unique<JobManager>(settings_, *network_, kToken, JobManager::Mode::kEmbedded);
  channel_ = network_->Dial(job_manager_->address(), kToken);
  StartTaskManagers();
}

TestCluster::~TestCluster() = default;

void TestCluster::KillTaskManagers() {
  for (auto& task_manager : task_managers_) task_manager.reset();
}

void TestCluster::StartTaskManagers() {
  for (auto& task_manager : task_managers_) {
    task_manager = std::make_unique<TaskManager>(settings_, *network_, kToken, nullptr, &pacer_);
  }
}

std::string TestCluster::Submit(const proto::Plan& plan) {
  proto::SubmitRequest request;
  *request.mutable_plan() = plan;
  return Call(channel_, &Stub::Submit, request).job_id();
}

std::vector<proto::JobEvent> TestCluster::Watch(const std::string& job_id) {
  grpc::ClientContext context;
  Stub stub(channel_);
  const auto stream = stub.Watch(&context, About<proto::WatchRequest>(job_id));
  std::vector<proto::JobEvent> events;
  for (proto::JobEvent event; stream->Read(&event);) events.push_back(event);
  ThrowIfFailed(stream->Finish());
  return events;
}

proto::JobStatus TestCluster::Cancel(const std::string& job_id) {
  return Call(channel_, &Stub::Cancel, About<proto::JobRef>(job_id));
}

void TestCluster::Rescale(const std::string& job_id, uint32_t parallelism) {
  auto request = About<proto::RescaleRequest>(job_id);
  request.set_parallelism(parallelism);
  Call(channel_, &Stub::Rescale, request);
}

proto::SavepointSummary TestCluster::Inspect(const std::string& path) {
  proto::InspectRequest request;
  request.set_path(path);
  return Call(channel_, &Stub::Inspect, request);
}

std::string TestCluster::Checkpoint(const std::string& job_id) {
  return Call(channel_, &Stub::Checkpoint, About<proto::JobRef>(job_id)).path();
}

std::string TestCluster::Stop(const std::string& job_id, const std::string& directory) {
  auto request = About<proto::StopRequest>(job_id);
  request.set_directory(directory);
  return Call(channel_, &Stub::Stop, request).path();
}

}  // namespace weir::test
