#include "common/base/setting_keys.h"
#include "taskmanager/operators/aggregate/operators.h"
#include "taskmanager/operators/aggregate/spread_output.h"
#include "taskmanager/operators/aggregate/value_counts.h"
#include "taskmanager/state/row_table.h"

namespace weir {
namespace {

// Holds the distinct values of a plain GROUP BY, a row per group and value, and tells the final
// phase only how many came or went. A partial's rows and its counts travel together.
class GroupSpread final : public Operator {
 public:
  GroupSpread(Aggregation aggregation, OperatorState& state)
      : aggregation_(std::move(aggregation)),
        state_(state),
        calls_(aggregation_.calls.size()),
        output_(aggregation_) {
    for (uint32_t call = 0; call < calls_.size(); ++call) {
      if (!aggregation_.calls[call].spread) continue;
      calls_[call].table = &state.OpenRows(ValueCounts::TableName(state, call));
    }
  }

  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) override {
    state_.Maintain();
    input_.Read(batch);
    counts_.assign(batch.size * calls_.size(), 0);
    for (RowIndex row = 0; row < batch.size; ++row) QueueValues(row);
    for (uint32_t call = 0; call < calls_.size(); ++call) ApplyValues(call);
    for (RowIndex row = 0; row < batch.size; ++row) {
      output_.Add(row, input_.partial(row), CountsOf(row));
    }
    out.Emit(output_.Take(batch));
  }

 private:
  struct Change {
    RowIndex row = 0;
    KeyGroup group = 0;
    int64_t count = 0;
  };

  // Values are queued, so that their cache misses, or their reads from the store, overlap.
  struct Call {
    RowTable* table = nullptr;
    StringList keys;
    std::vector<Change> changes;
  };

  static constexpr size_t kMostQueued = 256;

  std::span<int64_t> CountsOf(RowIndex row) {
    return std::span(counts_).subspan(row * calls_.size(), calls_.size());
  }

  void QueueValues(RowIndex row) {
    const std::string_view key = input_.key(row);
    const KeyGroup group = state_.KeyOf(key).group();
    for (std::string_view values = input_.partial(row).values; !values.empty();) {
      const auto value = Partial::Value::Unpack(values);
      Call& call = calls_[value.call];
      if (call.table == nullptr) continue;
      call.keys.Add(bytes_.assign(key).append(value.bytes));
      call.changes.push_back({row, group, value.count});
      if (call.changes.size() == kMostQueued) ApplyValues(value.call);
    }
  }

  void ApplyValues(uint32_t call) {
    auto& [table, keys, changes] = calls_[call];
    if (changes.empty()) return;
    keys_.clear();
    for (size_t i = 0; i < keys.size(); ++i) {
      keys_.push_back(StateKey::InGroup(changes[i].group, keys[i]));
    }
    table->Prefetch(keys_);
    for (size_t i = 0; i < keys.size(); ++i) {
      CountsOf(changes[i].row)[call] += Add(*table, keys_[i], changes[i].count);
    }
    keys.Clear();
    changes.clear();
    state_.KeepWithinBudget();
  }

  // Returns 1 if the value came, and -1 if it went.
  int Add(RowTable& table, const StateKey& key, int64_t count) {
    const auto stored = table.Get(key);
    if (stored && !aggregation_.input_updates) return 0;
    const int64_t before = stored ? ValueCounts::CountOf(*stored) : 0;
    if (before + count == 0) {
      table.Erase(key);
    } else {
      bytes_.clear();
      PackSigned(before + count, bytes_);
      table.Put(key, bytes_);
    }
    return ValueCounts::ChangeOfPresence(before, count);
  }

  const Aggregation aggregation_;
  OperatorState& state_;
  std::vector<Call> calls_;

  // Of the batch in hand.
  PartialBatch input_;
  std::vector<int64_t> counts_;  // By row and call.
  SpreadOutput output_;
  std::vector<StateKey> keys_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Operator> MakeGroupSpread(Aggregation aggregation, const OperatorContext& context) {
  // A group's values would expire apart from its count.
  if (context.settings->Get(keys::kStateTtl) > Duration::zero()) {
    throw Invalid("this COUNT(DISTINCT) was planned without '{}'; SET it in the script",
                  keys::kStateTtl.name);
  }
  return std::make_unique<GroupSpread>(std::move(aggregation), *context.state);
}

}  // namespace weir
