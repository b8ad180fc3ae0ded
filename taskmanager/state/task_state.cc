#include "taskmanager/state/task_state.h"

#include "taskmanager/state/table_space.h"

namespace weir {

class TaskState::Impl {
 public:
  TableSpace space;
  std::map<uint32_t, OperatorState> operators;
};

TaskState::TaskState(KeyGroupRange owned, uint32_t key_groups, MemoryBudget& budget,
                     std::function<std::unique_ptr<Store>()> open_store)
    : impl_(new Impl{.space = {owned, key_groups, budget, std::move(open_store)}}) {}

TaskState::~TaskState() = default;

OperatorState& TaskState::AddOperator(uint32_t node, const proto::StateIdentity& identity,
                                      const proto::OperatorRestore& restore) {
  return impl_->operators.try_emplace(node, impl_->space, identity, restore).first->second;
}

void TaskState::Snapshot(const SnapshotTarget& target, SnapshotDone done) {
  Snapshots snapshots;
  for (auto& [node, state] : impl_->operators) {
    state.Maintain();
    snapshots[node] = state.Snapshot();
  }
  TableSpace& space = impl_->space;
  if (!space.NeedsStore()) {
    done(std::move(snapshots));
    return;
  }
  space.Flush([&store = space.store(), target, snapshots = std::move(snapshots),
               done = std::move(done)](const std::exception_ptr& error) mutable {
    try {
      if (error) std::rethrow_exception(error);
      proto::KeyedSnapshot files;
      store.Snapshot(target, files);
      for (auto& [node, snapshot] : snapshots) {
        if (snapshot.has_keyed()) snapshot.mutable_keyed()->MergeFrom(files);
      }
    } catch (const std::exception& failure) {
      done(Error::From(failure));
      return;
    }
    done(std::move(snapshots));
  });
}

TaskState::Snapshots TaskState::SnapshotItems() const {
  Snapshots snapshots;
  for (const auto& [node, state] : impl_->operators) {
    (snapshots[node] = state.Snapshot()).clear_keyed();
  }
  return snapshots;
}

}  // namespace weir
