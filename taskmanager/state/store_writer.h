#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "taskmanager/state/cell.h"
#include "taskmanager/state/store.h"

namespace weir {

// What happened to one table in one generation. Deletions came before the writes.
struct TableChanges {
  std::string table_id;
  std::vector<Cell*> written;  // The table's own, which it leaves alone until the run is stored.
  std::vector<Cell::Owner> deleted;
  std::vector<std::string> deleted_prefixes;

  bool empty() const { return written.empty() && deleted.empty() && deleted_prefixes.empty(); }
};

// The one ordered queue of a store's writes, so nothing from after a barrier enters its snapshot.
// A run that fails is kept, and is tried again before whatever is queued next.
// Threading: called from the task's thread; works on one of its own.
class StoreWriter {
 public:
  // Called on the writer's thread, with the error if some run could not be stored.
  using AfterRuns = std::function<void(std::exception_ptr)>;

  explicit StoreWriter(Store& store);
  // Finishes the step under way, and drops the others.
  ~StoreWriter();

  // Stores a generation's changes, then calls `after`.
  void Enqueue(Generation generation, std::vector<TableChanges> changes, AfterRuns after);

  // The store has all changes up to this generation.
  Generation stored() const { return stored_.load(std::memory_order_acquire); }

 private:
  struct Step {
    Generation generation = 0;
    std::vector<TableChanges> changes;
    AfterRuns after;
  };

  void Work();
  void WriteRun(std::vector<TableChanges>& changes);

  Store& store_;
  std::atomic<Generation> stored_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Step> queue_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace weir
