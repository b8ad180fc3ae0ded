#pragma once

#include <functional>
#include <memory>

#include "common/rpc/network.h"
#include "taskmanager/runtime/environment.h"

namespace weir {

// One Attach call to the job manager, on threads of its own, so that a job manager that has frozen
// blocks nobody else.
class ManagerStream : public ManagerLink {
 public:
  // Both are called on the stream's thread, and `on_end` last.
  struct Listener {
    std::function<void(proto::ManagerMessage)> on_message;
    std::function<void(const Error&)> on_end;
  };

  static std::shared_ptr<ManagerStream> Open(const std::shared_ptr<grpc::Channel>& channel,
                                             Listener listener);

  // Ends the call. The listener is not called once this has returned. Tasks may still hold the
  // stream, and what they send goes nowhere.
  virtual void Close() = 0;
};

}  // namespace weir
