#include "taskmanager/operators/aggregate/value_counts.h"

#include <algorithm>

namespace weir {
namespace {

// One partial may bring tens of thousands of values.
constexpr uint64_t kAdditionsPerBudgetCheck = 1024;

}  // namespace

ValueCounts::ValueCounts(const Aggregation& aggregation, OperatorState& state)
    : aggregation_(aggregation), state_(state), tables_(aggregation.calls.size()) {
  for (const uint32_t call : aggregation.value_calls) {
    tables_[call] = &state.OpenMaps(TableName(state, call));
  }
}

std::string ValueCounts::TableName(const OperatorState& state, uint32_t call) {
  const auto parts = state.parts();
  WEIR_CHECK(call < parts.size());
  const auto repeats = std::ranges::count(parts.first(call), parts[call]);
  return fmt::format("values {} {}", repeats, parts[call]);
}

int64_t ValueCounts::Add(const Place& place, const Partial::Value& value) {
  if (++additions_ % kAdditionsPerBudgetCheck == 0) state_.KeepWithinBudget();
  MapTable& counts = table(value.call);
  subkey_ = place.prefix;
  subkey_ += value.bytes;
  const auto stored = counts.Get(place.map, subkey_);
  const int64_t before = stored ? CountOf(*stored) : 0;
  // Without retractions only presence matters, and a repeat need not enter the next checkpoint.
  if (stored && !aggregation_.input_updates) return before;
  if (before + value.count == 0) {
    counts.Erase(place.map, subkey_);
  } else {
    count_.clear();
    PackSigned(before + value.count, count_);
    counts.Put(place.map, subkey_, count_);
  }
  return before;
}

void ValueCounts::AddAndFeed(const Place& place, const Partial::Value& value, GroupIndex group,
                             GroupStates& states) {
  const Aggregation::Feed feed = aggregation_.calls[value.call].feed;
  if (feed == Aggregation::Feed::kCounts) return states.AddCount(value.call, group, value.count);
  const int change = ChangeOfPresence(Add(place, value), value.count);
  if (feed == Aggregation::Feed::kDistinctValues && change != 0) {
    states.AddValue(value.call, group, value.bytes,
                    change > 0 ? ChangeKind::kInsert : ChangeKind::kDelete);
  }
}

void ValueCounts::FeedExtremes(const Place& place, GroupIndex group, GroupStates& states) {
  for (const uint32_t call : aggregation_.value_calls) {
    if (aggregation_.calls[call].feed == Aggregation::Feed::kDistinctValues) continue;
    states.ClearValues(call, group);
    MapTable::Cursor value(table(call), place.map, place.prefix, 1);
    for (; value.Valid() && value.subkey().starts_with(place.prefix); value.Next()) {
      if (CountOf(value.value()) < 0) continue;  // A retraction of a row that had expired.
      states.AddValue(call, group, value.subkey().substr(place.prefix.size()), ChangeKind::kInsert);
      break;
    }
  }
}

void ValueCounts::Clear(const StateKey& map) {
  for (const uint32_t call : aggregation_.value_calls) table(call).Clear(map);
}

}  // namespace weir
