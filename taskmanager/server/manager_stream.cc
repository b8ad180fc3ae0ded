#include "taskmanager/server/manager_stream.h"

#include <grpcpp/channel.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "common/rpc/status.h"
#include "proto/worker_service.grpc.pb.h"

namespace weir {
namespace {

class GrpcManagerStream final : public ManagerStream {
 public:
  GrpcManagerStream(const std::shared_ptr<grpc::Channel>& channel, Listener listener)
      : stub_(proto::WorkerService::NewStub(channel)),
        listener_(std::move(listener)),
        reader_([this] { Read(); }) {}

  ~GrpcManagerStream() override { Close(); }

  void Close() override {
    context_.TryCancel();
    if (reader_.joinable()) reader_.join();
  }

  void Send(proto::WorkerMessage message) override {
    {
      const std::lock_guard lock(mutex_);
      if (ended_) return;
      queue_.push_back(std::move(message));
    }
    queued_.notify_one();
  }

  void PushResults(const proto::PushResultsRequest& request, const std::stop_token& stop) override {
    if (stop.stop_requested()) throw Cancelled();
    grpc::ClientContext context;
    const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });
    proto::PushResultsResponse response;
    ThrowIfFailed(stub_->PushResults(&context, request, &response));
  }

 private:
  using Stream = grpc::ClientReaderWriter<proto::WorkerMessage, proto::ManagerMessage>;

  void Read() {
    const std::unique_ptr<Stream> stream = stub_->Attach(&context_);
    {
      const std::jthread writer([&](const std::stop_token& stop) { Write(*stream, stop); });
      for (proto::ManagerMessage message; stream->Read(&message);) {
        listener_.on_message(std::exchange(message, {}));
      }
      const std::lock_guard lock(mutex_);
      ended_ = true;
    }
    const grpc::Status status = stream->Finish();
    listener_.on_end(status.ok() ? Unavailable("it closed the connection") : FromStatus(status));
  }

  void Write(Stream& stream, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
      const std::vector<proto::WorkerMessage> messages = std::exchange(queue_, {});
      lock.unlock();
      for (const proto::WorkerMessage& message : messages) {
        if (!stream.Write(message)) return;
      }
      lock.lock();
    }
  }

  const std::unique_ptr<proto::WorkerService::Stub> stub_;
  const Listener listener_;
  grpc::ClientContext context_;

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::vector<proto::WorkerMessage> queue_;
  bool ended_ = false;

  std::thread reader_;
};

}  // namespace

std::shared_ptr<ManagerStream> ManagerStream::Open(const std::shared_ptr<grpc::Channel>& channel,
                                                   Listener listener) {
  return std::make_shared<GrpcManagerStream>(channel, std::move(listener));
}

}  // namespace weir
