#pragma once

#include <optional>
#include <string>
#include <vector>

#include "taskmanager/operators/rows/row_store.h"
#include "taskmanager/operators/sessions/arrivals.h"
#include "taskmanager/operators/sessions/session_contents.h"

namespace weir {

// Keeps sessions exact while rows are retracted, which can shorten a session or split it. Nothing
// can be folded before that is over, so it keeps each partition's rows by time, and replays those
// of a session when it is to be shown.
class SessionChangelog {
 public:
  // What one change has done.
  struct Effect {
    bool late = false;
    std::optional<SessionWindow> dissolved;  // It has lost its bounds.
    std::vector<SessionWindow> changed;
  };

  // The references must outlive it.
  SessionChangelog(Schema input, SessionIndex& index, OperatorState& state);

  void BeginBatch(const Batch& batch);
  // For a row of that batch. The result lasts until the next call.
  const Effect& Apply(const StateKey& partition, RowIndex row, ChangeKind kind, EventTime time,
                      EventTime watermark);

  // Adds the session's rows to `contents`, in the order of their arrival.
  void Replay(const SessionContents::Showing& showing, SessionContents& contents);
  void Drop(const StateKey& partition, const SessionWindow& session);
  // Forgets the retractions whose rows can no longer come in time.
  void DropStrays(EventTime watermark);

 private:
  void Insert(const StateKey& partition, RowIndex row, EventTime time, EventTime watermark);
  void KeepStray(const StateKey& partition, RowIndex row, EventTime time, EventTime watermark);
  void Reshape(const StateKey& partition, EventTime time, EventTime watermark);

  RowStore::Cursor RowsFrom(const StateKey& partition, EventTime time, size_t expected) const;
  // The map of `times_` that holds this time, until the next call.
  StateKey TimesAround(const StateKey& partition, EventTime time);
  std::optional<EventTime> TimeBefore(const StateKey& partition, EventTime time);
  void Step();

  SessionIndex& index_;
  OperatorState& state_;
  RowStore rows_;  // By time and then by all their values, with their arrival as the note.
  // The times that have rows, latest first, since maps are only read forwards. There is a map for
  // each partition and span of one gap.
  MapTable& times_;
  Timers& strays_;     // A key is the packed partition and then the sub-key in `rows_`.
  RowStore replayed_;  // Sorts one session by arrival. Empty between calls.
  Arrivals arrivals_;
  uint64_t steps_ = 0;

  RowPacker packed_;
  KeyEncoder whole_rows_;
  RowBuffer buffer_;
  Effect effect_;
  std::string subkey_;  // Of the row in hand.
  std::string times_key_;
};

}  // namespace weir
