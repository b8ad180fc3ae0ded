#pragma once

#include "common/storage/file_system.h"
#include "proto/job_service.pb.h"

namespace weir {

// Describes the savepoint or checkpoint at `path`. Throws if a restore would find it damaged before
// reading its state files.
proto::SavepointSummary Summarize(FileSystem& files, const Path& path);

}  // namespace weir
