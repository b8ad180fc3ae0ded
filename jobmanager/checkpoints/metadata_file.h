#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "common/storage/file_system.h"
#include "proto/checkpoint.pb.h"

namespace weir {

inline constexpr std::string_view kMetadataFile = "_metadata";

// A complete checkpoint or savepoint.
struct StoredCheckpoint {
  Path directory;
  uint32_t format_version = 0;
  proto::CheckpointMetadata metadata;
};

// The last step in writing a checkpoint: all that `metadata` names must be durable already.
void WriteMetadata(FileSystem& files, const Path& directory,
                   const proto::CheckpointMetadata& metadata);

// `path` is the folder or its metadata file. Throws, naming the file, unless the metadata is whole
// and consistent, and names only files inside the savepoint or the job's checkpoint folder.
StoredCheckpoint LoadCheckpoint(FileSystem& files, const Path& path);

// Throws, naming it, if a state file is missing or has another size. Checksums are verified by the
// task managers, which read the files anyway.
void CheckStateFiles(FileSystem& files, const StoredCheckpoint& checkpoint);

// Sizes by normalized path. Operators of one task share files, so each is listed once.
using FileSizes = std::map<Path, uint64_t>;
FileSizes StateFilesOf(const Path& directory, const proto::OperatorSnapshot& snapshot);
FileSizes StateFilesOf(const StoredCheckpoint& checkpoint);

// Whether the job is over once this checkpoint has been committed.
inline bool EndsJob(proto::CheckpointKind kind) {
  return kind == proto::STOP || kind == proto::DRAIN || kind == proto::FINAL;
}

inline bool CanResumeFrom(proto::CheckpointKind kind) {
  return kind != proto::DRAIN && kind != proto::FINAL;
}

}  // namespace weir
