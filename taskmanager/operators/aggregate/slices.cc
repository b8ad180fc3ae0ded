#include "taskmanager/operators/aggregate/slices.h"

namespace weir {
namespace {

StateKey WholeGroup(KeyGroup group) { return StateKey::InGroup(group, {}); }

}  // namespace

Slices::Slices(const Aggregation& aggregation, OperatorState& state)
    : windows_(aggregation.windows.value()),
      spread_(aggregation.spread),
      groups_(
          state.OpenMaps("groups", GroupStates::MigrationOf(state.stored_parts(), state.parts()))),
      values_(aggregation, state),
      hop_slices_(state.OpenMaps("slices")),
      timers_(state.OpenTimers("windows")) {}

void Slices::Schedule(KeyGroup group, const Slice& slice, EventTime first_open_end) {
  if (windows_.kind() == Windows::Kind::kHop && !slice.one_window) {
    hop_slices_.Put(WholeGroup(group), slice.map(), {});
  }
  timers_.Set(WholeGroup(group), Windows::LastInstant(first_open_end));
}

std::optional<Slices::Due> Slices::PopDue(EventTime watermark) {
  const auto timer = timers_.PopDue(watermark);
  if (!timer) return std::nullopt;
  Due window{.group = timer->group, .end = timer->time + Duration(1)};
  if (windows_.kind() == Windows::Kind::kHop) {
    const EventTime first = windows_.SliceEnd(windows_.StartOf(window.end));
    MapTable::Cursor slice(hop_slices_, WholeGroup(window.group), TimeMap::NameOf(first), 16);
    for (; slice.Valid() && TimeMap::EndOf(slice.subkey()) <= window.end; slice.Next()) {
      window.maps.emplace_back(slice.subkey());
    }
    if (spread_) window.maps.push_back(Slice{window.end, true}.map());
    return window;
  }
  if (windows_.kind() == Windows::Kind::kCumulate) window.maps.emplace_back(kRunningMap);
  window.maps.push_back(TimeMap::NameOf(window.end));
  return window;
}

void Slices::Finish(const Due& window) {
  if (windows_.kind() == Windows::Kind::kHop) {
    FinishHop(window);
    return;
  }
  Drop(window.group, window.maps.back());
  if (windows_.kind() != Windows::Kind::kCumulate) return;
  if (EndsCycle(window.end)) {
    Drop(window.group, kRunningMap);
  } else {
    timers_.Set(WholeGroup(window.group), Windows::LastInstant(windows_.NextEnd(window.end)));
  }
}

void Slices::FinishHop(const Due& window) {
  const EventTime next_end = windows_.NextEnd(window.end);
  if (spread_) Drop(window.group, window.maps.back());
  for (const std::string& map :
       std::span(window.maps).first(window.maps.size() - (spread_ ? 1 : 0))) {
    if (TimeMap::EndOf(map) > windows_.StartOf(next_end)) {
      timers_.Set(WholeGroup(window.group), Windows::LastInstant(next_end));
      return;
    }
    Drop(window.group, map);
    hop_slices_.Erase(WholeGroup(window.group), map);
  }
}

void Slices::Drop(KeyGroup group, std::string_view map) {
  const auto key = StateKey::InGroup(group, map);
  groups_.Clear(key);
  values_.Clear(key);
}

}  // namespace weir
