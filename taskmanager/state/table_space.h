#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "taskmanager/state/cell.h"
#include "taskmanager/state/memory_budget.h"
#include "taskmanager/state/store_writer.h"

namespace weir {

class Table;

// A task's tables, the memory they take and the store beneath them.
// Invariants:
//  - A cell whose run is not stored yet is frozen: it is replaced instead of changed, and outlives
//    its run. So a barrier hands its changes over without copying or visiting them.
//  - Cells are evicted only while the store has every change. So memory shadows all that the store
//    lacks, and a read from the store never waits for the writer.
// Threading: confined to the task's thread.
class TableSpace {
 public:
  TableSpace(KeyGroupRange owned, uint32_t key_groups, MemoryBudget& budget,
             std::function<std::unique_ptr<Store>()> open_store);
  ~TableSpace();

  KeyGroupRange owned() const { return owned_; }
  uint32_t key_groups() const { return key_groups_; }

  void Adopt(std::unique_ptr<Table> table);
  Store& store();

  // Whether anything was or is to be stored.
  bool NeedsStore() const;
  // Ends the generation. `after` runs in the background, once its changes are in the store.
  void Flush(StoreWriter::AfterRuns after);
  // Frees what it can, and evicts if the budget is exceeded.
  void Maintain();

  Generation generation() const { return generation_; }
  Tick tick() const { return tick_; }
  bool IsFrozen(const Cell& cell) const {
    return cell.changed_in != generation_ && cell.changed_in > stored_;
  }
  // Frees a cell now, or when its run is stored.
  void Retire(Cell* cell);

  void Charge(size_t bytes) {
    bytes_ += bytes;
    bytes_this_tick_ += bytes;
  }
  void Refund(size_t bytes) { bytes_ -= bytes; }
  // A cell's part of a change log and of a sorted run is counted with it.
  static size_t CostOf(const Cell& cell) { return cell.footprint() + 4 * sizeof(Cell*); }

 private:
  void NoteStoredRuns();
  void Evict();

  const KeyGroupRange owned_;
  const uint32_t key_groups_;
  MemoryBudget& budget_;
  std::optional<MemoryBudget::Claim> claim_;  // Only tasks with tables share the budget.
  std::function<std::unique_ptr<Store>()> open_store_;

  size_t bytes_ = 0;
  size_t bytes_this_tick_ = 0;
  Tick tick_ = 0;
  Generation generation_ = 1;
  Generation stored_ = 0;  // As last seen.

  std::vector<Cell::Owner> retired_;
  std::vector<std::unique_ptr<Table>> tables_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<StoreWriter> writer_;  // Last, since it reads all of the above.
};

}  // namespace weir
