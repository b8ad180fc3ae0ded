#include "taskmanager/operators/sessions/shown_sessions.h"

namespace weir {
namespace {

// Only the calls can differ from those of an earlier run.
std::vector<std::string> ColumnsOf(size_t keys, std::span<const std::string> calls) {
  std::vector<std::string> columns;
  for (size_t key = 0; key < keys; ++key) columns.push_back(fmt::format("key {}", key));
  columns.insert(columns.end(), calls.begin(), calls.end());
  columns.insert(columns.end(), {"window_start", "window_end", "window_time"});
  return columns;
}

std::string BoundsOf(const SessionWindow& session) {
  std::string bounds;
  AppendKeyTime(session.start, bounds);
  AppendKeyTime(session.end, bounds);
  return bounds;
}

}  // namespace

ShownSessions::ShownSessions(const Schema& output, size_t keys, OperatorState& state)
    : state_(state),
      shown_(state, "shown",
             {state.stored_parts().empty() ? std::vector<std::string>()
                                           : ColumnsOf(keys, state.stored_parts()),
              ColumnsOf(keys, state.parts())}),
      rows_(output) {}

void ShownSessions::Retract(const StateKey& partition, const SessionWindow& session,
                            const std::function<bool(std::string_view)>& stays, Output& out) {
  const std::string bounds = BoundsOf(session);
  std::string start;
  AppendKeyTime(session.start, start);
  for (RowStore::Cursor row(shown_, partition, start, 4);
       row.Valid() && TimeAtFront(row.subkey()) < session.end; row.Next()) {
    if (row.subkey().starts_with(bounds) && stays(row.subkey().substr(bounds.size()))) continue;
    Add(ChangeKind::kDelete, row.row());
    shown_.table().Erase(partition, row.subkey());
    if (rows_.full()) Flush(out);
  }
}

void ShownSessions::Expect(const SessionContents::Showing& showing, std::string_view group_key) {
  expected_.push_back({showing.partition.group(), showing.last});
  partitions_.Add(showing.partition.bytes());
  subkeys_.Add(BoundsOf(showing.session) += group_key);
}

void ShownSessions::Update(const Batch& results) {
  packed_.Pack(results);
  for (size_t i = 0; i < results.size; ++i) {
    const auto partition = StateKey::InGroup(expected_[i].group, partitions_[i]);
    std::optional<std::string_view> before;
    if (auto stored = shown_.Get(partition, subkeys_[i])) before = UnpackString(stored->rows);
    const bool changed = before != packed_[i];
    if (changed && before) Add(ChangeKind::kUpdateBefore, *before);
    if (changed) Add(before ? ChangeKind::kUpdateAfter : ChangeKind::kInsert, packed_[i]);
    if (expected_[i].last) {
      if (before) shown_.table().Erase(partition, subkeys_[i]);
    } else if (changed) {
      shown_.Put(partition, subkeys_[i], packed_[i]);
    }
  }
  expected_.clear();
  partitions_.Clear();
  subkeys_.Clear();
}

void ShownSessions::Add(ChangeKind kind, std::string_view row) {
  kinds_.push_back(kind);
  rows_.Add(row);
}

void ShownSessions::Flush(Output& out) {
  if (kinds_.empty()) return;
  Batch batch = rows_.Take();
  batch.kinds = std::exchange(kinds_, {});
  out.Emit(batch);
  state_.KeepWithinBudget();
}

}  // namespace weir
