#include <spdlog/spdlog.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "common/base/setting_keys.h"
#include "common/base/text.h"
#include "common/rpc/status.h"
#include "jobmanager/server/services.h"
#include "proto/worker_service.grpc.pb.h"

namespace weir {
namespace {

using Stream = grpc::ServerReaderWriter<proto::ManagerMessage, proto::WorkerMessage>;

// Writes on a thread of its own, so that a frozen task manager cannot hold up the loop.
class StreamLink final : public WorkerLink {
 public:
  StreamLink(grpc::ServerContext& call, Stream& stream)
      : call_(call), writer_([this, &stream] { WriteAll(stream); }) {}

  void Send(proto::ManagerMessage message) override {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    outbox_.push_back(std::move(message));
    changed_.notify_one();
  }

  void Close() override {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return;
    call_.TryCancel();
    changed_.notify_one();
  }

  // The handler calls this before it returns. The link never touches the call afterwards.
  void Detach() {
    Close();
    writer_.join();
  }

 private:
  void WriteAll(Stream& stream) {
    while (const std::optional<proto::ManagerMessage> message = Next()) {
      if (!stream.Write(*message)) Close();
    }
  }

  std::optional<proto::ManagerMessage> Next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !outbox_.empty(); });
    if (closed_) return std::nullopt;
    proto::ManagerMessage message = std::move(outbox_.front());
    outbox_.pop_front();
    return message;
  }

  grpc::ServerContext& call_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<proto::ManagerMessage> outbox_;
  bool closed_ = false;
  std::thread writer_;
};

class WorkerService final : public proto::WorkerService::Service {
 public:
  WorkerService(const ServiceContext& context, DispatcherThread& dispatcher)
      : context_(context),
        checkpoint_directory_(context.settings.Get(keys::kCheckpointDirectory)),
        dispatcher_(dispatcher) {}

  grpc::Status Attach(grpc::ServerContext* call, Stream* stream) override {
    return StatusOf([&] {
      const proto::Register registration = Admit(*stream);
      const std::string id = RandomId();
      const auto link = std::make_shared<StreamLink>(*call, *stream);
      link->Send(Welcome(id));
      dispatcher_.Tell([id, registration, link](Dispatcher& dispatcher) {
        dispatcher.AddWorker(id, registration, link);
      });
      for (proto::WorkerMessage message; stream->Read(&message);) {
        dispatcher_.Tell([id, message = std::move(message)](Dispatcher& dispatcher) mutable {
          dispatcher.OnWorkerMessage(id, std::move(message));
        });
        message = {};
      }
      dispatcher_.Tell([id](Dispatcher& dispatcher) { dispatcher.OnWorkerDetached(id); });
      link->Detach();
    });
  }

  grpc::Status PushResults(grpc::ServerContext* call, const proto::PushResultsRequest* request,
                           proto::PushResultsResponse* /*response*/) override {
    return StatusOf([&] {
      dispatcher_.Ask<Done>([call] { return call->IsCancelled(); },
                            [request = *request](Dispatcher& dispatcher, auto reply) mutable {
                              dispatcher.PushResults(std::move(request), std::move(reply));
                            });
    });
  }

 private:
  proto::Register Admit(Stream& stream) const {
    proto::ManagerMessage hello;
    hello.mutable_hello()->set_probe_file(context_.probe_file);
    proto::WorkerMessage first;
    if (!stream.Write(hello) || !stream.Read(&first)) throw Cancelled();
    if (!first.has_registration()) throw Invalid("a task manager must register first");
    const proto::Register& registration = first.registration();
    if (registration.probe_contents() != context_.probe_contents) {
      const Error refusal = Invalid(
          "the task manager at {} cannot read the job manager's checkpoint folder {}; every "
          "process "
          "must see the same folder at this path (execution.checkpointing.dir)",
          Quoted(registration.exchange_address()), checkpoint_directory_.string());
      spdlog::warn("refused: {}", refusal.what());
      throw Error(refusal);
    }
    return registration;
  }

  proto::ManagerMessage Welcome(const std::string& worker_id) const {
    proto::ManagerMessage message;
    proto::Registered& registered = *message.mutable_registered();
    registered.set_worker_id(worker_id);
    registered.set_heartbeat_interval_ms(context_.heartbeats.interval.count());
    registered.set_heartbeat_timeout_ms(context_.heartbeats.timeout.count());
    registered.set_checkpoint_directory(checkpoint_directory_);
    return message;
  }

  const ServiceContext& context_;
  const Path checkpoint_directory_;
  DispatcherThread& dispatcher_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeWorkerService(const ServiceContext& context,
                                                 DispatcherThread& dispatcher) {
  return std::make_shared<WorkerService>(context, dispatcher);
}

}  // namespace weir
