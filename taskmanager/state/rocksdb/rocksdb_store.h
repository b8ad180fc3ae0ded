#pragma once

#include <memory>

#include "common/storage/file_system.h"
#include "taskmanager/state/memory_budget.h"
#include "taskmanager/state/store.h"

namespace weir {

// Makes the stores of a task manager, which share one block cache. Thread-safe.
class RocksDbStores {
 public:
  // Each store works in a new folder under `work_directory`, and removes it when destroyed.
  // Snapshots go through `checkpoint_files`, which must outlive the stores.
  RocksDbStores(Path work_directory, const MemoryBudget& budget,
                FileSystem& checkpoint_files = LocalFileSystem());
  ~RocksDbStores();

  std::unique_ptr<Store> Open() const;

  struct Shared;

 private:
  std::shared_ptr<const Shared> shared_;
};

}  // namespace weir
