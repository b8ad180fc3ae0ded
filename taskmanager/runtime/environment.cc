#include "taskmanager/runtime/environment.h"

#include <utility>

#include "common/rpc/failure.h"

namespace weir {

void Environment::Report(proto::WorkerMessage message) const {
  *message.mutable_attempt() = attempt;
  resources.manager->Send(std::move(message));
}

void Environment::ReportFailure(const Error& error) const {
  if (stop.stop_requested()) return;
  proto::WorkerMessage message;
  *message.mutable_failed() = ToFailure(error);
  Report(std::move(message));
}

}  // namespace weir
