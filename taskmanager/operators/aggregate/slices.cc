#include "taskmanager/operators/aggregate/slices.h"

namespace weir {
namespace {

StateKey WholeGroup(KeyGroup group) { return StateKey::InGroup(group, {}); }

EventTime SliceEndOf(std::string_view map) { return EventTime(Duration(ConsumeKeyInteger(map))); }

}  // namespace

Slices::Slices(const Aggregation& aggregation, OperatorState& state)
    : windows_(aggregation.windows.value()),
      groups_(
          state.OpenMaps("groups", GroupStates::MigrationOf(state.stored_parts(), state.parts()))),
      values_(aggregation, state),
      hop_slices_(state.OpenMaps("slices")),
      timers_(state.OpenTimers("windows")) {}

std::string Slices::MapOf(EventTime slice_end) {
  std::string map;
  AppendKeyInteger(slice_end.time_since_epoch().count(), map);
  return map;
}

void Slices::Schedule(KeyGroup group, EventTime slice_end, EventTime first_open_end) {
  if (windows_.kind() == Windows::Kind::kHop) {
    hop_slices_.Put(WholeGroup(group), MapOf(slice_end), {});
  }
  timers_.Set(WholeGroup(group), Windows::LastInstant(first_open_end));
}

std::optional<Slices::Due> Slices::PopDue(EventTime watermark) {
  const auto timer = timers_.PopDue(watermark);
  if (!timer) return std::nullopt;
  Due window{.group = timer->group, .end = timer->time + Duration(1)};
  if (windows_.kind() == Windows::Kind::kHop) {
    const EventTime first = windows_.SliceEnd(windows_.StartOf(window.end));
    MapTable::Cursor slice(hop_slices_, WholeGroup(window.group), MapOf(first), 16);
    for (; slice.Valid() && SliceEndOf(slice.subkey()) <= window.end; slice.Next()) {
      window.maps.emplace_back(slice.subkey());
    }
    return window;
  }
  if (windows_.kind() == Windows::Kind::kCumulate) window.maps.emplace_back(kRunningMap);
  window.maps.push_back(MapOf(window.end));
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
    timers_.Set(WholeGroup(window.group), Windows::LastInstant(window.end + windows_.step()));
  }
}

void Slices::FinishHop(const Due& window) {
  const EventTime next_end = window.end + windows_.step();
  for (const std::string& map : window.maps) {
    if (SliceEndOf(map) > windows_.StartOf(next_end)) {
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
