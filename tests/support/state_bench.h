#pragma once

#include <future>
#include <vector>

#include "common/storage/file_system.h"
#include "taskmanager/state/rocksdb/rocksdb_store.h"
#include "taskmanager/state/task_state.h"
#include "tests/support/temporary_folder.h"

namespace weir::testing {

// Checkpoint folders, and the memory and disk of a task manager, for subtasks of one operator.
class StateBench {
 public:
  static constexpr uint32_t kKeyGroups = 8;

  explicit StateBench(size_t memory_bytes, FileSystem& checkpoint_files = LocalFileSystem())
      : budget_(memory_bytes), stores_(folder_.path() / "work", budget_, checkpoint_files) {}

  const Path& folder() const { return folder_.path(); }

  std::unique_ptr<TaskState> MakeTask(uint32_t subtask, uint32_t parallelism) {
    return std::make_unique<TaskState>(KeyGroupRange::Of(subtask, kKeyGroups, parallelism),
                                       kKeyGroups, budget_, [this] { return stores_.Open(); });
  }

  SnapshotTarget NextTarget() {
    SnapshotTarget target{folder() / ("chk-" + std::to_string(++checkpoints_)),
                          folder() / "shared"};
    std::filesystem::create_directories(target.directory);
    std::filesystem::create_directories(target.shared_directory);
    return target;
  }

  // The snapshot of node 0.
  static std::future<proto::KeyedSnapshot> BeginSnapshot(TaskState& task,
                                                         const SnapshotTarget& target) {
    const auto taken = std::make_shared<std::promise<proto::KeyedSnapshot>>();
    task.Snapshot(target, [taken](std::variant<TaskState::Snapshots, Error> result) {
      if (const Error* error = std::get_if<Error>(&result)) {
        taken->set_exception(std::make_exception_ptr(*error));
      } else {
        taken->set_value(std::get<0>(result).at(0).keyed());
      }
    });
    return taken->get_future();
  }

  proto::OperatorRestore Checkpoint(const std::vector<TaskState*>& tasks) {
    const SnapshotTarget target = NextTarget();
    proto::OperatorRestore restore;
    restore.set_directory(target.directory);
    for (TaskState* task : tasks) *restore.add_keyed() = BeginSnapshot(*task, target).get();
    return restore;
  }

 private:
  TemporaryFolder folder_;
  MemoryBudget budget_;
  RocksDbStores stores_;
  int checkpoints_ = 0;
};

}  // namespace weir::testing
