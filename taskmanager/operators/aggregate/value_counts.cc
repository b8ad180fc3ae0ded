#include "taskmanager/operators/aggregate/value_counts.h"

#include <algorithm>

#include "common/aggregates/arrivals.h"

namespace weir {
namespace {

using Feed = Aggregation::Feed;

// One partial may bring tens of thousands of values.
constexpr uint64_t kAdditionsPerBudgetCheck = 1024;

}  // namespace

ValueCounts::ValueCounts(const Aggregation& aggregation, OperatorState& state)
    : aggregation_(aggregation),
      state_(state),
      tables_(aggregation.calls.size()),
      arrivals_(tables_.size()) {
  for (const uint32_t call : aggregation.value_calls) {
    tables_[call] = &state.OpenMaps(TableName(state, call));
    const Aggregation::Call& planned = aggregation.calls[call];
    if (planned.function->ordered && (planned.distinct || aggregation.input_updates)) {
      arrivals_[call] = &state.OpenMaps("arrivals of " + TableName(state, call));
    }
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
  const Aggregation::Call& call = aggregation_.calls[value.call];
  if (call.function->ordered) {
    AddArrival(place, value);
    return 0;
  }
  MapTable& counts = table(value.call);
  subkey_ = place.prefix;
  subkey_ += value.bytes;
  const auto stored = counts.Get(place.map, subkey_);
  const int64_t before = stored ? CountOf(*stored) : 0;
  // Where only presence matters, a repeat need not enter the next checkpoint.
  if (stored && !aggregation_.input_updates && call.distinct) return before;
  if (before + value.count == 0) {
    counts.Erase(place.map, subkey_);
  } else {
    count_.clear();
    PackSigned(before + value.count, count_);
    counts.Put(place.map, subkey_, count_);
  }
  return before;
}

void ValueCounts::AddArrival(const Place& place, const Partial::Value& value) {
  if (arrivals_[value.call] != nullptr && !Reconcile(place, value)) return;
  count_.clear();
  PackSigned(value.count, count_);
  table(value.call).Put(place.map, subkey_.assign(place.prefix).append(value.bytes), count_);
}

// Returns whether the row needs an entry, which it does not if it repeats or cancels another. As in
// Flink, a retraction takes the oldest of its value with it; but under DISTINCT a value keeps its
// first place until all of it is gone.
bool ValueCounts::Reconcile(const Place& place, const Partial::Value& value) {
  const Aggregation::Call& call = aggregation_.calls[value.call];
  MapTable& arrivals = *arrivals_[value.call];
  plain_ = value.bytes;
  if (call.feed == Feed::kGreatestValue) InvertBytes(value.bytes, plain_);
  std::string_view arrival = std::string_view(plain_).substr(0, kArrivalKeyBytes);
  subkey_.assign(place.prefix).append(plain_, kArrivalKeyBytes);

  const MapTable::Cursor other(arrivals, place.map, subkey_, 1);
  if (other.Valid() && other.subkey().starts_with(subkey_)) {
    std::string_view start = other.value();
    const bool cancels = (UnpackSigned(start) > 0) != (value.count > 0);
    const bool repeats = !aggregation_.input_updates;
    // A repeat is the earlier one if sessions have merged.
    if (repeats && other.subkey().substr(subkey_.size()) < arrival) return false;
    if (cancels || repeats) {
      arrivals.Erase(place.map, other.subkey());
      count_.assign(place.prefix).append(start).append(value.bytes.substr(kArrivalKeyBytes));
      table(value.call).Erase(place.map, count_);
    }
    if (cancels) return false;
  }

  if (call.distinct && aggregation_.input_updates) {
    InvertBytes(arrival, inverted_);
    arrival = inverted_;
  }
  count_.clear();
  PackSigned(value.count, count_);
  arrivals.Put(place.map, subkey_ += arrival, count_ += value.bytes.substr(0, kArrivalKeyBytes));
  return true;
}

void ValueCounts::AddAndFeed(const Place& place, const Partial::Value& value, GroupIndex group,
                             GroupStates& states) {
  const Feed feed = aggregation_.calls[value.call].feed;
  if (feed == Feed::kCounts) return states.AddCount(value.call, group, value.count);
  const int change = ChangeOfPresence(Add(place, value), value.count);
  if (feed == Feed::kDistinctValues && change != 0) {
    states.AddValue(value.call, group, value.bytes, change);
  }
}

void ValueCounts::FeedResults(const Place& place, GroupIndex group, GroupStates& states) {
  for (const uint32_t call : aggregation_.value_calls) {
    if (aggregation_.calls[call].feed != Feed::kDistinctValues)
      FeedCall(call, place, group, states);
  }
}

void ValueCounts::FeedCollected(const Place& place, GroupIndex group, GroupStates& states) {
  for (const uint32_t call : aggregation_.value_calls) {
    if (aggregation_.calls[call].feed == Feed::kAllValues) FeedCall(call, place, group, states);
  }
}

void ValueCounts::FeedCall(uint32_t call, const Place& place, GroupIndex group,
                           GroupStates& states) {
  constexpr size_t kUsualValues = 16;
  const bool all = aggregation_.calls[call].feed == Feed::kAllValues;
  states.ClearValues(call, group);
  MapTable::Cursor value(table(call), place.map, place.prefix, all ? kUsualValues : 1);
  for (; value.Valid() && value.subkey().starts_with(place.prefix); value.Next()) {
    const int64_t count = CountOf(value.value());
    if (count < 0) continue;  // A retraction of a row that had expired.
    states.AddValue(call, group, value.subkey().substr(place.prefix.size()), count);
    if (!all) break;
  }
}

void ValueCounts::Copy(const StateKey& from, const Place& into) {
  for (const uint32_t call : aggregation_.value_calls) {
    MapTable::Cursor value(table(call), from, into.prefix, 1);
    for (; value.Valid() && value.subkey().starts_with(into.prefix); value.Next()) {
      Add(into, {call, value.subkey().substr(into.prefix.size()), CountOf(value.value())});
    }
  }
}

void ValueCounts::Clear(const StateKey& map) {
  for (const uint32_t call : aggregation_.value_calls) {
    table(call).Clear(map);
    if (arrivals_[call] != nullptr) arrivals_[call]->Clear(map);
  }
}

}  // namespace weir
