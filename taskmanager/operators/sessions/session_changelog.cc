#include "taskmanager/operators/sessions/session_changelog.h"

#include "common/data/calendar.h"
#include "taskmanager/operators/rows/row_groups.h"

namespace weir {
namespace {

EventTime Negated(EventTime time) { return EventTime(-time.time_since_epoch()); }

std::string KeyOf(EventTime time) {
  std::string key;
  AppendKeyTime(time, key);
  return key;
}

bool IsWithin(const RowStore::Cursor& row, const SessionWindow& session) {
  return row.Valid() && TimeAtFront(row.subkey()) < session.end;
}

}  // namespace

SessionChangelog::SessionChangelog(Schema input, SessionIndex& index, OperatorState& state)
    : index_(index),
      state_(state),
      rows_(state, "changing rows"),
      times_(state.OpenMaps("row times")),
      strays_(state.OpenTimers("stray retractions")),
      replayed_(state, "replayed rows"),
      arrivals_(state, "change arrivals"),
      buffer_(std::move(input)) {}

void SessionChangelog::BeginBatch(const Batch& batch) {
  packed_.Pack(batch);
  EncodeWholeRows(batch, whole_rows_);
}

const SessionChangelog::Effect& SessionChangelog::Apply(const StateKey& partition, RowIndex row,
                                                        ChangeKind kind, EventTime time,
                                                        EventTime watermark) {
  effect_.late = false;
  effect_.dissolved.reset();
  effect_.changed.clear();
  (subkey_ = KeyOf(time)) += whole_rows_[row];
  const auto stored = rows_.Get(partition, subkey_);
  const int64_t copies = stored ? stored->copies : 0;
  if (IsRetraction(kind) ? copies > 0 : copies < 0) {
    rows_.Count(partition, subkey_, kind, packed_[row]);
    if (IsRetraction(kind)) Reshape(partition, time, watermark);
  } else if (IsRetraction(kind)) {
    KeepStray(partition, row, time, watermark);
  } else {
    Insert(partition, row, time, watermark);
  }
  return effect_;
}

void SessionChangelog::Insert(const StateKey& partition, RowIndex row, EventTime time,
                              EventTime watermark) {
  const SessionWindow* session = index_.Add(partition, {&time, 1}, watermark).sessions.front();
  effect_.late = session == nullptr;
  if (effect_.late) return;
  effect_.changed.push_back(*session);
  std::string arrival;
  AppendKeyInteger(arrivals_.Next(partition.group()), arrival);
  rows_.Count(partition, subkey_, ChangeKind::kInsert, packed_[row], arrival);
  times_.Put(TimesAround(partition, time), KeyOf(Negated(time)), {});
}

// Its row has been shown already, or was late, or is still on its way from another split.
void SessionChangelog::KeepStray(const StateKey& partition, RowIndex row, EventTime time,
                                 EventTime watermark) {
  const EventTime expiry = index_.ExpiryOf(time + index_.gap());
  effect_.late = expiry <= watermark;
  if (effect_.late) return;
  rows_.Count(partition, subkey_, ChangeKind::kDelete, packed_[row]);
  std::string key;
  PackString(partition.bytes(), key);
  strays_.Set(StateKey::InGroup(partition.group(), key += subkey_), expiry);
}

void SessionChangelog::DropStrays(EventTime watermark) {
  while (const auto timer = strays_.PopDue(watermark)) {
    std::string_view subkey = timer->key;
    const auto partition = StateKey::InGroup(timer->group, UnpackString(subkey));
    const auto stored = rows_.Get(partition, subkey);
    if (stored && stored->copies < 0) rows_.table().Erase(partition, subkey);
    Step();
  }
}

// A row at this time is gone.
void SessionChangelog::Reshape(const StateKey& partition, EventTime time, EventTime watermark) {
  const SessionWindow whole = index_.Find(partition, time).value();
  std::optional<EventTime> after;
  if (const auto next = RowsFrom(partition, time, 1); IsWithin(next, whole)) {
    after = TimeAtFront(next.subkey());
  }
  if (after == time) return effect_.changed.push_back(whole);

  times_.Erase(TimesAround(partition, time), KeyOf(Negated(time)));
  const auto before = time > whole.start ? TimeBefore(partition, time) : std::nullopt;
  if (before && after && *after - *before <= index_.gap()) return effect_.changed.push_back(whole);

  if (before) {
    effect_.changed.push_back({.start = whole.start, .end = *before + index_.gap(), .id = *before});
  }
  if (after) effect_.changed.push_back({.start = *after, .end = whole.end, .id = *after});
  effect_.dissolved = whole;
  index_.Replace(partition, whole, effect_.changed, watermark);
}

RowStore::Cursor SessionChangelog::RowsFrom(const StateKey& partition, EventTime time,
                                            size_t expected) const {
  return {rows_, partition, KeyOf(time), expected};
}

StateKey SessionChangelog::TimesAround(const StateKey& partition, EventTime time) {
  times_key_ = partition.bytes();
  AppendKeyInteger(FloorDivide(time.time_since_epoch().count(), index_.gap().count()), times_key_);
  return StateKey::InGroup(partition.group(), times_key_);
}

// Looks back one gap, and perhaps further.
std::optional<EventTime> SessionChangelog::TimeBefore(const StateKey& partition, EventTime time) {
  for (const EventTime around : {time, time - index_.gap()}) {
    const MapTable::Cursor found(times_, TimesAround(partition, around), KeyOf(Negated(time)), 1);
    if (found.Valid()) return Negated(TimeAtFront(found.subkey()));
  }
  return std::nullopt;
}

void SessionChangelog::Replay(const SessionContents::Showing& showing, SessionContents& contents) {
  const SessionWindow& session = showing.session;
  for (auto row = RowsFrom(showing.partition, session.start, 8); IsWithin(row, session);
       row.Next()) {
    replayed_.Count(showing.key, row.note(), ChangeKind::kInsert, row.row());
    Step();
  }
  for (RowStore::Cursor row(replayed_, showing.key); row.Valid();) {
    for (; row.Valid() && !buffer_.full(); row.Next()) buffer_.Add(row.row());
    const SessionContents::Stretch all{showing.key, {0, static_cast<RowIndex>(buffer_.size())}};
    contents.Add(buffer_.Take(), {&all, 1});
    state_.KeepWithinBudget();
  }
  replayed_.table().Clear(showing.key);
}

void SessionChangelog::Drop(const StateKey& partition, const SessionWindow& session) {
  for (auto row = RowsFrom(partition, session.start, 8); IsWithin(row, session); row.NextEntry()) {
    const EventTime time = TimeAtFront(row.subkey());
    times_.Erase(TimesAround(partition, time), KeyOf(Negated(time)));
    rows_.table().Erase(partition, row.subkey());
    Step();
  }
}

void SessionChangelog::Step() {
  if (++steps_ % kBatchRows == 0) state_.KeepWithinBudget();
}

}  // namespace weir
