#include "taskmanager/state/table_space.h"

#include <future>
#include <utility>

#include "taskmanager/state/table.h"

namespace weir {
namespace {

// A tick passes whenever an eighth of the task's share has been taken, and eviction keeps what was
// used in the last three.
constexpr size_t kTicksPerShare = 8;
constexpr Tick kWarmTicks = 3;

}  // namespace

TableSpace::TableSpace(KeyGroupRange owned, uint32_t key_groups, MemoryBudget& budget,
                       std::function<std::unique_ptr<Store>()> open_store)
    : owned_(owned), key_groups_(key_groups), budget_(budget), open_store_(std::move(open_store)) {}

TableSpace::~TableSpace() = default;

void TableSpace::Adopt(std::unique_ptr<Table> table) {
  if (!claim_) claim_.emplace(budget_);
  tables_.push_back(std::move(table));
}

Store& TableSpace::store() {
  if (!store_) store_ = open_store_();
  return *store_;
}

bool TableSpace::NeedsStore() const {
  return writer_ || std::ranges::any_of(tables_, [](auto& table) { return table->HasChanges(); });
}

void TableSpace::Flush(StoreWriter::AfterRuns after) {
  if (!writer_) writer_ = std::make_unique<StoreWriter>(store());
  std::vector<TableChanges> changes;
  for (const auto& table : tables_) {
    if (table->HasChanges()) changes.push_back(table->TakeChanges());
  }
  writer_->Enqueue(generation_++, std::move(changes), std::move(after));
}

void TableSpace::Retire(Cell* cell) {
  Cell::Owner owner(cell);
  if (IsFrozen(*cell)) {
    retired_.push_back(std::move(owner));
  } else {
    Refund(CostOf(*cell));
  }
}

void TableSpace::Maintain() {
  if (!claim_) return;
  NoteStoredRuns();
  if (bytes_this_tick_ > claim_->share() / kTicksPerShare) {
    bytes_this_tick_ = 0;
    ++tick_;
  }
  claim_->Set(bytes_);
  if (claim_->Exceeded()) {
    Evict();
    claim_->Set(bytes_);
  }
}

void TableSpace::NoteStoredRuns() {
  if (!writer_ || writer_->stored() == stored_) return;
  stored_ = writer_->stored();
  for (Cell::Owner& cell : std::exchange(retired_, {})) Retire(cell.release());
}

void TableSpace::Evict() {
  const auto stored = std::make_shared<std::promise<std::exception_ptr>>();
  Flush([stored](const std::exception_ptr& error) { stored->set_value(error); });
  if (const std::exception_ptr error = stored->get_future().get()) std::rethrow_exception(error);
  NoteStoredRuns();

  for (const auto& table : tables_) table->Evict(kWarmTicks);
  if (bytes_ <= claim_->share() / 4 * 3) return;
  for (const auto& table : tables_) table->Evict(0);
}

}  // namespace weir
