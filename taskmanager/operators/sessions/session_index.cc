#include "taskmanager/operators/sessions/session_index.h"

#include <algorithm>

#include "common/data/packing.h"

namespace weir {
namespace {

// Times are packed as their distance from the end, which is the sub-key. This is a stored format.
void Pack(const SessionWindow& session, std::string& value) {
  for (const EventTime time : {session.start, session.id, session.timer}) {
    PackSigned((session.end - time).count(), value);
  }
  PackSigned(session.rows, value);
}

SessionWindow Unpack(const MapTable::Cursor& entry) {
  SessionWindow session{.end = TimeAtFront(entry.subkey())};
  std::string_view value = entry.value();
  for (EventTime* time : {&session.start, &session.id, &session.timer}) {
    *time = session.end - Duration(UnpackSigned(value));
  }
  session.rows = UnpackSigned(value);
  return session;
}

}  // namespace

SessionIndex::SessionIndex(Duration gap, Duration allowed_lateness, OperatorState& state)
    : gap_(gap),
      allowed_lateness_(allowed_lateness),
      state_(state),
      sessions_(state.OpenMaps("sessions")),
      timers_(state.OpenTimers("session ends")) {}

const SessionIndex::Placement& SessionIndex::Add(const StateKey& partition,
                                                 std::span<const EventTime> times,
                                                 EventTime watermark) {
  LoadNearby(partition, times);
  placement_.merges.clear();
  // Sessions move until all rows are in, so at first this only tells the late rows from the others.
  static constexpr SessionWindow kPlaced;
  placement_.sessions.resize(times.size());
  for (size_t i = 0; i < times.size(); ++i) {
    placement_.sessions[i] = Place(times[i], watermark) ? &kPlaced : nullptr;
  }
  StoreNearby(partition, watermark);
  for (size_t i = 0; i < times.size(); ++i) {
    const SessionWindow*& session = placement_.sessions[i];
    if (session != nullptr) session = &FirstEndingFrom(times[i])->session;
  }
  return placement_;
}

void SessionIndex::LoadNearby(const StateKey& partition, std::span<const EventTime> times) {
  // Within one gap, whatever touches some row touches the first or the last.
  const auto [least, greatest] = std::ranges::minmax(times);
  if (greatest - least <= gap_) {
    probes_ = {least, greatest};
  } else {
    probes_.assign(times.begin(), times.end());
    std::ranges::sort(probes_);
  }

  nearby_.clear();
  loaded_ends_.clear();
  constexpr size_t kMostTouched = 2;
  MapTable::Cursor entry(sessions_, partition, SubkeyOf(least), kMostTouched);
  for (const EventTime time : probes_) {
    if (entry.Valid() && TimeAtFront(entry.subkey()) < time) {
      entry = MapTable::Cursor(sessions_, partition, SubkeyOf(time), kMostTouched);
    }
    for (; entry.Valid(); entry.Next()) {
      const SessionWindow session = Unpack(entry);
      if (session.start > time + gap_) break;
      nearby_.push_back({.session = session, .stored = true});
      loaded_ends_.push_back(session.end);
    }
  }
}

SessionIndex::Position SessionIndex::FirstEndingFrom(EventTime time) {
  return std::ranges::partition_point(nearby_,
                                      [&](const Nearby& near) { return near.session.end < time; });
}

bool SessionIndex::Place(EventTime time, EventTime watermark) {
  const auto touches = [&](Position near) {
    return near != nearby_.end() && near->session.start <= time + gap_;
  };
  auto first = FirstEndingFrom(time);
  const bool joins = touches(first);
  const bool bridges = joins && touches(first + 1);
  const EventTime end = joins ? std::max(time + gap_, first[bridges].session.end) : time + gap_;
  if (ExpiryOf(end) <= watermark) return false;

  if (!joins) first = nearby_.insert(first, {.session = {.start = time, .id = time}});
  if (bridges) MergeWithNext(first);
  first->changed = true;
  first->session.start = std::min(first->session.start, time);
  first->session.end = end;
  ++first->session.rows;
  return true;
}

// The larger keeps its id, so that no row's share of the contents moves more than log n times.
void SessionIndex::MergeWithNext(Position first) {
  const auto [smaller, larger] = std::minmax(first[0], first[1], [](auto& a, auto& b) {
    return std::pair(a.stored, a.session.rows) < std::pair(b.stored, b.session.rows);
  });
  if (smaller.stored) placement_.merges.push_back({smaller.session.id, larger.session.id});
  *first = {.session = {.start = first[0].session.start,
                        .end = first[1].session.end,
                        .id = larger.session.id,
                        .rows = larger.session.rows + smaller.session.rows,
                        .timer = std::min(larger.session.timer, smaller.session.timer)},
            .stored = larger.stored};
  nearby_.erase(first + 1);
}

// Erasing comes last, or a partition's map would be dropped and made again for each batch.
void SessionIndex::StoreNearby(const StateKey& partition, EventTime watermark) {
  for (Nearby& near : nearby_) {
    if (near.changed) Store(partition, near.session, watermark);
  }
  for (const EventTime end : loaded_ends_) {
    if (FirstEndingFrom(end)->session.end != end) sessions_.Erase(partition, SubkeyOf(end));
  }
}

void SessionIndex::Store(const StateKey& partition, SessionWindow& session, EventTime watermark) {
  const EventTime next =
      session.HasClosed(watermark) ? ExpiryOf(session.end) : session.end - Duration(1);
  if (next < session.timer) {
    session.timer = next;
    value_ = SubkeyOf(session.end);
    timers_.Set(StateKey::InGroup(partition.group(), value_ += partition.bytes()), next);
  }
  value_.clear();
  Pack(session, value_);
  sessions_.Put(partition, SubkeyOf(session.end), value_);
}

std::optional<SessionWindow> SessionIndex::Find(const StateKey& partition, EventTime time) {
  const MapTable::Cursor entry(sessions_, partition, SubkeyOf(time), 1);
  if (!entry.Valid()) return std::nullopt;
  const SessionWindow session = Unpack(entry);
  if (session.start > time) return std::nullopt;
  return session;
}

void SessionIndex::Replace(const StateKey& partition, const SessionWindow& whole,
                           std::span<SessionWindow> parts, EventTime watermark) {
  sessions_.Erase(partition, SubkeyOf(whole.end));
  for (SessionWindow& part : parts) Store(partition, part, watermark);
}

std::optional<SessionIndex::Due> SessionIndex::PopDue(EventTime watermark) {
  while ((due_ = timers_.PopDue(watermark))) {
    state_.KeepWithinBudget();
    std::string_view key = due_->key;
    const EventTime within = ConsumeKeyTime(key);
    const auto partition = StateKey::InGroup(due_->group, key);
    std::optional<SessionWindow> session = Find(partition, within);
    if (!session || session->timer != due_->time) continue;

    // One that has grown waits for its new end even if that is due, so that they come in order.
    const bool closed = session->HasClosed(due_->time);
    if (closed && ExpiryOf(session->end) <= watermark) {
      sessions_.Erase(partition, SubkeyOf(session->end));
      return Due{partition, *session, true};
    }
    session->timer = kEndOfTime;
    Store(partition, *session, due_->time);
    if (closed) return Due{partition, *session, false};
  }
  return std::nullopt;
}

std::string_view SessionIndex::SubkeyOf(EventTime end) {
  subkey_.clear();
  AppendKeyTime(end, subkey_);
  return subkey_;
}

}  // namespace weir
