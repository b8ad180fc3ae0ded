#include "jobmanager/checkpoints/metadata_file.h"

#include <algorithm>
#include <string>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/data/key_group.h"
#include "jobmanager/checkpoints/sealed_file.h"

namespace weir {
namespace {

constexpr SealedFormat kFormat{.magic = "WEIRCKPT", .version = 1, .noun = "checkpoint metadata"};

bool IsPlainName(const Path& name) {
  return !name.empty() && name == name.filename() && name != "." && name != "..";
}

// Only a checkpoint may step out of its folder, and only into the job's.
bool StaysInside(const Path& path, proto::CheckpointKind kind) {
  const Path normal = path.lexically_normal();
  const auto steps_up = std::count(normal.begin(), normal.end(), "..");
  return normal.is_relative() && IsPlainName(normal.filename()) &&
         steps_up <= (kind == proto::CHECKPOINT ? 1 : 0);
}

void CheckKeyed(const proto::KeyedSnapshot& keyed, const proto::CheckpointMetadata& metadata) {
  const KeyGroupRange range{keyed.first_key_group(), keyed.end_key_group()};
  const auto watermarks = static_cast<uint32_t>(keyed.watermarks_ms_size());
  if (range.first > range.end || range.end > metadata.max_parallelism() ||
      (watermarks != 0 && watermarks != range.size())) {
    throw Invalid("key groups {} to {} do not fit the rest", range.first, range.end);
  }
  for (const proto::StateFile& file : keyed.files()) {
    if (!IsPlainName(file.name()) || !StaysInside(file.path(), metadata.kind())) {
      throw Invalid("state file {} at {} lies outside the folder", Quoted(file.name()),
                    Quoted(file.path()));
    }
  }
}

void CheckConsistency(const proto::CheckpointMetadata& metadata) {
  if (!proto::CheckpointKind_IsValid(metadata.kind())) throw Invalid("its kind is unknown");
  if (metadata.max_parallelism() == 0 || metadata.max_parallelism() > kMostKeyGroups) {
    throw Invalid("{} is no valid maximum parallelism", metadata.max_parallelism());
  }
  for (const proto::OperatorSnapshot& snapshot : metadata.operators()) {
    for (const proto::SubtaskSnapshot& subtask : snapshot.subtasks()) {
      CheckKeyed(subtask.keyed(), metadata);
      if (snapshot.role() != proto::OperatorSnapshot::SOURCE) continue;
      for (const std::string& item : subtask.items()) {
        if (!proto::SplitState().ParseFromString(item)) throw Invalid("a split is unreadable");
      }
    }
  }
}

// For one who named the folder that `weir stop -p` was given, or a job's.
std::string HintAtInnerFolder(FileSystem& files, const Path& folder) {
  const bool holds_one = std::ranges::any_of(files.List(folder), [&](const auto& entry) {
    const std::string name = entry.path.filename();
    return entry.is_directory && (name.starts_with("savepoint-") || name.starts_with("chk-"));
  });
  return holds_one ? "; name one of the savepoint-* or chk-* folders inside it" : "";
}

Path FindMetadataFile(FileSystem& files, const Path& path) {
  if (!files.Exists(path)) throw Invalid("no savepoint or checkpoint at {}", path.string());
  if (!files.IsDirectory(path)) return path;
  Path file = path / kMetadataFile;
  if (!files.Exists(file)) {
    throw Invalid("{} is missing: the folder is no complete savepoint or checkpoint{}",
                  file.string(), HintAtInnerFolder(files, path));
  }
  return file;
}

}  // namespace

void WriteMetadata(FileSystem& files, const Path& directory,
                   const proto::CheckpointMetadata& metadata) {
  WriteSealed(files, directory / kMetadataFile, kFormat, metadata);
}

StoredCheckpoint LoadCheckpoint(FileSystem& files, const Path& path) {
  const Path file = FindMetadataFile(files, path);
  StoredCheckpoint checkpoint{.directory = file.parent_path()};
  checkpoint.format_version = ReadSealed(files, file, kFormat, checkpoint.metadata);
  try {
    CheckConsistency(checkpoint.metadata);
  } catch (const Error& error) {
    throw error.In(file.string() + " is damaged");
  }
  return checkpoint;
}

void CheckStateFiles(FileSystem& files, const StoredCheckpoint& checkpoint) {
  for (const auto& [path, expected] : StateFilesOf(checkpoint)) {
    if (!files.Exists(path)) {
      throw Invalid("state file {} is missing, and {} needs it", path.string(),
                    checkpoint.directory.string());
    }
    const uint64_t size = files.Open(path)->Size();
    if (size != expected) {
      throw Invalid("state file {} is {}: it should have {} bytes, but has {}", path.string(),
                    size < expected ? "truncated" : "damaged", expected, size);
    }
  }
}

FileSizes StateFilesOf(const Path& directory, const proto::OperatorSnapshot& snapshot) {
  FileSizes sizes;
  for (const proto::SubtaskSnapshot& subtask : snapshot.subtasks()) {
    for (const proto::StateFile& file : subtask.keyed().files()) {
      sizes.emplace((directory / file.path()).lexically_normal(), file.size());
    }
  }
  return sizes;
}

FileSizes StateFilesOf(const StoredCheckpoint& checkpoint) {
  FileSizes sizes;
  for (const proto::OperatorSnapshot& snapshot : checkpoint.metadata.operators()) {
    sizes.merge(StateFilesOf(checkpoint.directory, snapshot));
  }
  return sizes;
}

}  // namespace weir
