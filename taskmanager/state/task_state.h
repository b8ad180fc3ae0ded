#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <variant>

#include "common/base/error.h"
#include "common/data/key_group.h"
#include "proto/checkpoint.pb.h"
#include "taskmanager/state/memory_budget.h"
#include "taskmanager/state/operator_state.h"
#include "taskmanager/state/store.h"

namespace weir {

// All state of one task: its operators' tables in memory, over one Store.
// Threading: confined to the task's thread.
class TaskState {
 public:
  using Snapshots = std::map<uint32_t, proto::SubtaskSnapshot>;  // By node.
  using SnapshotDone = std::function<void(std::variant<Snapshots, Error>)>;

  // `budget` must outlive it. `open_store` is called on first need, which for most tasks is never.
  TaskState(KeyGroupRange owned, uint32_t key_groups, MemoryBudget& budget,
            std::function<std::unique_ptr<Store>()> open_store);
  // Drops snapshots that have not begun, without calling back, and waits for one that has.
  ~TaskState();

  // Restores, which reads the checkpoint's files. `restore` is empty for a fresh start.
  OperatorState& AddOperator(uint32_t node, const proto::StateIdentity& identity,
                             const proto::OperatorRestore& restore);

  // Captures all state as it is now, and writes it in the background. `done` is called once the
  // files are durable, on any thread and in the order of the calls. After an error there the state
  // is still whole, and a later snapshot may succeed.
  void Snapshot(const SnapshotTarget& target, SnapshotDone done);
  // Only the unkeyed items, as a finished job needs.
  Snapshots SnapshotItems() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weir
