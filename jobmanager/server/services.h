#pragma once

#include <memory>
#include <string>

#include "common/base/settings.h"
#include "jobmanager/server/dispatcher_thread.h"

namespace grpc {
class Service;
}

namespace weir {

// What the gRPC services work with. It outlives them.
struct ServiceContext {
  Settings settings;  // The cluster's, with a checkpoint folder.
  HeartbeatPolicy heartbeats;
  FileSystem& files;
  JobStore* store = nullptr;  // Null when embedded.
  // A task manager must be able to read these contents from this file, unless the path is empty.
  Path probe_file;
  std::string probe_contents;
};

std::shared_ptr<grpc::Service> MakeJobService(const ServiceContext& context,
                                              DispatcherThread& dispatcher);
std::shared_ptr<grpc::Service> MakeWorkerService(const ServiceContext& context,
                                                 DispatcherThread& dispatcher);

}  // namespace weir
