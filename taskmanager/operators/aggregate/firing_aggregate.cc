#include <array>

#include "taskmanager/operators/aggregate/group_numbers.h"
#include "taskmanager/operators/aggregate/operators.h"
#include "taskmanager/operators/aggregate/shown_results.h"
#include "taskmanager/operators/aggregate/time_map.h"
#include "taskmanager/operators/aggregate/value_counts.h"
#include "taskmanager/operators/aggregate/window_operator.h"
#include "taskmanager/state/timers.h"

namespace weir {
namespace {

// Aggregates windows that show their results early, or correct them late, as a retract changelog.
//
// Any window may be asked for one group's result at any time, so there are no slices: each key
// group has a map per window, and a partial is merged into every window that holds it. Another map
// lists the groups that have changed since the window last fired.
class FiringAggregate final : public WindowOperator {
 public:
  FiringAggregate(Aggregation aggregation, Schema output, const OperatorContext& context)
      : WindowOperator(std::move(aggregation), context),
        firing_(aggregation_.firing.value()),
        clock_(*context.clock),
        groups_(state_.OpenMaps("window groups",
                                GroupStates::MigrationOf(state_.stored_parts(), state_.parts()))),
        values_(aggregation_, state_),
        changed_(state_.OpenMaps("changed")),
        shown_(aggregation_, std::move(output), progress_.time(), state_),
        closings_(state_.OpenTimers("closings")),
        expiries_(state_.OpenTimers("expiries")),
        delays_(state_.OpenTimers("delays")),
        states_(aggregation_) {}

  EventTime AwaitedWatermark() const override {
    return progress_.WatermarkFor(closings_.Earliest());
  }

  EventTime WakeUpTime() const override {
    return std::min(delays_.Earliest(), progress_.WakeUpTimeFor(closings_.Earliest()));
  }

 private:
  EventTime Now() const { return std::chrono::floor<Duration>(clock_.WallTime()); }

  void AddPartials(const Batch& batch, Output& out) override {
    input_.Read(batch);
    for (size_t row = 0; row < batch.size; ++row) {
      Partial partial = input_.partial(row);
      const KeyGroup key_group = state_.KeyOf(input_.key(row)).group();
      const auto range = progress_.Place(partial, key_group);
      if (!range) continue;
      for (EventTime end = range->first; end <= range->last; end = windows_.NextEnd(end)) {
        Merge(input_.key(row), key_group, end, partial);
        if (targets_.size() == kBatchRows) StoreGroups();
      }
    }
    StoreGroups();
    FireDue(out);
  }

  void Merge(std::string_view key, KeyGroup key_group, EventTime end, Partial partial) {
    const GroupIndex group = numbers_.Number(end.time_since_epoch().count(), key);
    if (group == targets_.size()) {
      const StateKey map = targets_.emplace_back(TimeMap{key_group, TimeMap::NameOf(end)}).key();
      states_.Grow(group + 1);
      if (const auto stored = groups_.Get(map, key)) states_.Merge(group, *stored);
      if (!changed_.Contains(map)) Schedule(map, end);
      changed_.Put(map, key, {});
    }
    states_.Merge(group, partial.state);
    const ValueCounts::Place place{targets_[group].key(), key};
    while (!partial.values.empty()) {
      values_.AddAndFeed(place, Partial::Value::Unpack(partial.values), group, states_);
    }
  }

  void Schedule(const StateKey& map, EventTime end) {
    const bool closed = progress_.HasClosed(end, map.group());
    if (!closed) closings_.Set(map, Windows::LastInstant(end));
    expiries_.Set(map, Windows::LastInstant(end));
    if (const auto delay = closed ? firing_.late_delay : firing_.early_delay) {
      delays_.Set(map, Now() + *delay);
    }
  }

  void StoreGroups() {
    const std::span<const std::string> packed = states_.Pack();
    for (GroupIndex group = 0; group < packed.size(); ++group) {
      groups_.Put(targets_[group].key(), numbers_.keys()[group], packed[group]);
    }
    ForgetGroups();
  }

  void ForgetGroups() {
    numbers_.Clear();
    targets_.clear();
    states_.Clear();
    state_.KeepWithinBudget();
  }

  void FireDue(Output& out) override {
    const std::array<std::pair<Timers*, EventTime>, 2> due = {
        {{&closings_, progress_.closed()},
         {&delays_, progress_.closed() == kEndOfTime ? kEndOfTime : Now()}}};
    for (const auto& [timers, time] : due) {
      while (const auto timer = timers->PopDue(time)) Fire({timer->group, timer->key}, out);
    }
    while (const auto timer = expiries_.PopDue(progress_.expired())) {
      const TimeMap window{timer->group, timer->key};
      Fire(window, out);
      groups_.Clear(window.key());
      values_.Clear(window.key());
      shown_.Forget(window.key());
    }
    shown_.Flush(out);
  }

  void Fire(const TimeMap& window, Output& out) {
    const StateKey map = window.key();
    for (MapTable::Cursor changed(changed_, map); changed.Valid();) {
      keys_.Clear();
      for (; changed.Valid() && keys_.size() < kBatchRows; changed.Next()) {
        const auto group = static_cast<GroupIndex>(keys_.size());
        keys_.Add(changed.subkey());
        states_.Grow(group + 1);
        states_.Merge(group, groups_.Get(map, changed.subkey()).value());
        values_.FeedResults({map, changed.subkey()}, group, states_);
      }
      shown_.Update(map, TimeMap::EndOf(window.name), keys_, states_, out);
      ForgetGroups();
    }
    changed_.Clear(map);
  }

  const Aggregation::Firing& firing_;
  const Clock& clock_;
  MapTable& groups_;
  ValueCounts values_;
  MapTable& changed_;
  ShownResults shown_;
  // Each is keyed by a window's map. The first two are at its last instant, the third by the clock.
  Timers& closings_;
  Timers& expiries_;
  Timers& delays_;

  // Of the groups in hand.
  PartialBatch input_;
  GroupNumbers numbers_;  // Tagged with their window's end.
  std::vector<TimeMap> targets_;
  StringList keys_;
  GroupStates states_;
};

}  // namespace

std::unique_ptr<Operator> MakeFiringAggregate(Aggregation aggregation, Schema output,
                                              const OperatorContext& context) {
  return std::make_unique<FiringAggregate>(std::move(aggregation), std::move(output), context);
}

}  // namespace weir
