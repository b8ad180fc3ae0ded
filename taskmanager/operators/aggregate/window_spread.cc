#include <algorithm>
#include <map>

#include "taskmanager/operators/aggregate/operators.h"
#include "taskmanager/operators/aggregate/spread_output.h"
#include "taskmanager/operators/aggregate/time_map.h"
#include "taskmanager/operators/aggregate/value_counts.h"
#include "taskmanager/operators/aggregate/window_operator.h"
#include "taskmanager/state/timers.h"

namespace weir {
namespace {

// How often a value was seen in a slice.
struct Sighting {
  EventTime slice_end;
  int64_t count = 0;
};

// In order of time.
using Sightings = std::vector<Sighting>;

// Holds the distinct values of a window aggregation, and tells the final phase at once by how much
// each window's count changes. So nothing here waits for a window to close.
//
// Each key group has a map per period, from a group's key and a value to the value's sightings in
// that period. A map is dropped whole when the last window over it expires.
class WindowSpread final : public WindowOperator {
 public:
  WindowSpread(Aggregation aggregation, const OperatorContext& context)
      : WindowOperator(std::move(aggregation), context),
        hops_(windows_.kind() == Windows::Kind::kHop),
        tables_(aggregation_.calls.size()),
        expiries_(state_.OpenTimers("periods")),
        output_(aggregation_) {
    for (uint32_t call = 0; call < tables_.size(); ++call) {
      if (!aggregation_.calls[call].spread) continue;
      tables_[call] = &state_.OpenMaps(ValueCounts::TableName(state_, call));
    }
  }

 private:
  using Range = WindowProgress::Range;

  static constexpr uint64_t kValuesPerBudgetCheck = 1024;

  void AddPartials(const Batch& batch, Output& out) override {
    input_.Read(batch);
    for (RowIndex row = 0; row < batch.size; ++row) {
      Partial partial = input_.partial(row);
      const KeyGroup group = state_.KeyOf(input_.key(row)).group();
      const std::optional<Range> range = progress_.Place(partial, group);
      if (!range) continue;
      // The final phase may be behind, and must leave a straggler out of the same windows.
      if (!hops_) partial.slice_end = range->first;
      CountValues(input_.key(row), group, partial, *range);
      Forward(batch, row, partial, *range, out);
    }
    out.Emit(output_.Take(batch));
  }

  void FireDue(Output& /*out*/) override {
    while (const auto timer = expiries_.PopDue(progress_.expired())) {
      for (MapTable* table : tables_) {
        if (table != nullptr) table->Clear(StateKey::InGroup(timer->group, timer->key));
      }
    }
  }

  std::string MapOver(EventTime time) const { return TimeMap::NameOf(windows_.PeriodEnd(time)); }

  void CountValues(std::string_view key, KeyGroup group, const Partial& partial,
                   const Range& range) {
    const EventTime instant = Windows::LastInstant(partial.slice_end);
    const std::string earlier = MapOver(windows_.StartOf(range.first));
    const std::string own = MapOver(instant);
    const std::string later = MapOver(Windows::LastInstant(range.last));
    const auto map = StateKey::InGroup(group, own);
    bool stored_any = false;

    for (std::string_view values = partial.values; !values.empty();) {
      const auto value = Partial::Value::Unpack(values);
      MapTable* table = tables_[value.call];
      if (table == nullptr) continue;
      if (++values_ % kValuesPerBudgetCheck == 0) state_.KeepWithinBudget();
      subkey_.assign(key).append(value.bytes);
      const Sighting sighting{partial.slice_end, value.count};
      own_.clear();
      Load(*table, map, own_);
      if (IsRepeat(sighting)) continue;
      if (hops_) {
        near_.clear();
        if (earlier != own) Load(*table, StateKey::InGroup(group, earlier), near_);
        near_.insert(near_.end(), own_.begin(), own_.end());
        if (later != own) Load(*table, StateKey::InGroup(group, later), near_);
        CountInHops(value.call, sighting, range);
      } else {
        CountInSteps(value.call, sighting);
      }
      Store(*table, map, sighting);
      stored_any = true;
    }
    if (!stored_any) return;
    const EventTime last_end = windows_.LastEnd(Windows::LastInstant(windows_.PeriodEnd(instant)));
    expiries_.Set(map, Windows::LastInstant(last_end));
  }

  void Load(MapTable& table, const StateKey& map, Sightings& sightings) const {
    std::string_view packed = table.Get(map, subkey_).value_or("");
    for (EventTime slice_end; !packed.empty();) {
      slice_end += Duration(UnpackSigned(packed));
      sightings.push_back({slice_end, UnpackSigned(packed)});
    }
  }

  // Whether the value is in all of the sighting's windows already, and will stay.
  bool IsRepeat(const Sighting& sighting) const {
    if (aggregation_.input_updates || own_.empty()) return false;
    if (!hops_) return own_.front().slice_end <= sighting.slice_end;
    return std::ranges::binary_search(own_, sighting.slice_end, {}, &Sighting::slice_end);
  }

  void Store(MapTable& table, const StateKey& map, const Sighting& sighting) {
    if (!hops_ && !aggregation_.input_updates) own_.clear();  // Only the first counts.
    auto place = std::ranges::lower_bound(own_, sighting.slice_end, {}, &Sighting::slice_end);
    if (place == own_.end() || place->slice_end != sighting.slice_end) {
      place = own_.insert(place, {sighting.slice_end, 0});
    }
    place->count += sighting.count;
    packed_.clear();
    EventTime previous;
    for (const auto& [slice_end, count] : own_) {
      if (count == 0) continue;
      PackSigned((slice_end - std::exchange(previous, slice_end)).count(), packed_);
      PackSigned(count, packed_);
    }
    packed_.empty() ? table.Erase(map, subkey_) : table.Put(map, subkey_, packed_);
  }

  // The windows of TUMBLE and CUMULATE add up the slices of their period so far, so a slice is told
  // only how its change differs from that of the one before.
  void CountInSteps(uint32_t call, const Sighting& sighting) {
    int64_t seen = 0;
    int told = 0;
    auto next = own_.begin();
    for (EventTime end = sighting.slice_end;; end = next->slice_end) {
      for (; next != own_.end() && next->slice_end <= end; ++next) seen += next->count;
      const int change = ValueCounts::ChangeOfPresence(seen, sighting.count);
      Count(call, end, change - std::exchange(told, change));
      if (next == own_.end()) return;
    }
  }

  // No sum of slices gives the counts of HOP, so each window is told its own.
  void CountInHops(uint32_t call, const Sighting& sighting, const Range& range) {
    int64_t seen = 0;
    auto oldest = near_.begin();
    auto next = near_.begin();
    for (EventTime end = range.first; end <= range.last; end = windows_.NextEnd(end)) {
      const EventTime start = windows_.StartOf(end);
      for (; next != near_.end() && next->slice_end <= end; ++next) seen += next->count;
      for (; oldest != next && oldest->slice_end <= start; ++oldest) seen -= oldest->count;
      Count(call, end, ValueCounts::ChangeOfPresence(seen, sighting.count));
    }
  }

  void Count(uint32_t call, EventTime end, int change) {
    if (change == 0) return;
    std::vector<int64_t>& counts = changes_[end];
    counts.resize(tables_.size());
    counts[call] += change;
  }

  void Forward(const Batch& input, RowIndex row, Partial partial, const Range& range, Output& out) {
    const auto add = [&](const Partial& added, std::span<const int64_t> counts) {
      output_.Add(row, added, counts);
      if (output_.full()) out.Emit(output_.Take(input));
    };
    if (!hops_) {
      const auto own = changes_.extract(partial.slice_end);
      add(partial, own ? own.mapped() : std::span<const int64_t>());
    } else if (range.whole) {
      add(partial, {});
    } else {
      partial.one_window = true;
      partial.rows = 0;
      for (EventTime end = range.first; end <= range.last; end = windows_.NextEnd(end)) {
        partial.slice_end = end;
        add(partial, {});
      }
    }
    for (const auto& [end, counts] : changes_) add({.slice_end = end, .one_window = hops_}, counts);
    changes_.clear();
  }

  const bool hops_;
  std::vector<MapTable*> tables_;  // By call; null unless it is spread.
  Timers& expiries_;
  uint64_t values_ = 0;

  PartialBatch input_;
  SpreadOutput output_;
  // Of the partial in hand, by the end of a slice or hopping window, and by call.
  std::map<EventTime, std::vector<int64_t>> changes_;
  // Of the value in hand.
  std::string subkey_;
  Sightings own_;   // In the partial's period.
  Sightings near_;  // In that and its neighbours.
  std::string packed_;
};

}  // namespace

std::unique_ptr<Operator> MakeWindowSpread(Aggregation aggregation,
                                           const OperatorContext& context) {
  // Two clocks would have to agree on when a window ends.
  if (aggregation.by_clock) throw Invalid("a window of processing time cannot be spread");
  return std::make_unique<WindowSpread>(std::move(aggregation), context);
}

}  // namespace weir
