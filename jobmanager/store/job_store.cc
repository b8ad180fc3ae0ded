#include "jobmanager/store/job_store.h"

#include <algorithm>
#include <string_view>

#include "common/base/error.h"
#include "jobmanager/checkpoints/sealed_file.h"

namespace weir {
namespace {

constexpr SealedFormat kFormat{.magic = "WEIR-JOB", .version = 1, .noun = "job record"};

bool IsJobId(std::string_view name) {
  return name.size() == 32 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

proto::JobRecord LoadRecord(FileSystem& files, const Path& path) {
  proto::JobRecord record;
  try {
    ReadSealed(files, path, kFormat, record);
    if (record.status().job_id() != path.filename()) {
      throw Invalid("{} is the record of another job", path.string());
    }
  } catch (const Error& error) {
    // A disk that fails now may work at the next start, which must then resume the job.
    if (error.code() != ErrorCode::kInvalid) throw;
    record.Clear();
    proto::JobStatus& status = *record.mutable_status();
    status.set_job_id(path.filename());
    status.set_state(proto::JobStatus::FAILED);
    status.set_detail(error.In("the job cannot be resumed").what());
  }
  return record;
}

}  // namespace

JobStore::JobStore(FileSystem& files, const Path& checkpoint_directory)
    : files_(files), directory_(checkpoint_directory / "_jobs") {
  files_.CreateDirectories(directory_, Access::kOwnerOnly);
}

std::vector<proto::JobRecord> JobStore::LoadAll() {
  std::vector<proto::JobRecord> records;
  for (const FileSystem::Entry& entry : files_.List(directory_)) {
    if (IsJobId(entry.path.filename().string())) {
      records.push_back(LoadRecord(files_, entry.path));
    } else {
      files_.Remove(entry.path);  // A write that a crash cut short.
    }
  }
  std::stable_sort(records.begin(), records.end(), [](const auto& left, const auto& right) {
    return left.status().start_time_ms() < right.status().start_time_ms();
  });
  return records;
}

void JobStore::Save(const proto::JobRecord& record) {
  WriteSealed(files_, directory_ / record.status().job_id(), kFormat, record);
}

void JobStore::Remove(const std::string& job_id) {
  files_.Remove(directory_ / job_id);
  files_.SyncDirectory(directory_);
}

}  // namespace weir
