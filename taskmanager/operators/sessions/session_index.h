#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/key_encoding.h"
#include "taskmanager/state/operator_state.h"
#include "taskmanager/state/timers.h"

namespace weir {

// All times here are local, watermarks too.
struct SessionWindow {
  EventTime start;
  EventTime end;  // A gap after its last row.
  EventTime id;   // The time of one of its rows, which names its contents while its bounds move.
  int64_t rows = 0;
  EventTime timer = kEndOfTime;  // The one that counts. Others are left over from merges.

  bool HasClosed(EventTime watermark) const { return end - Duration(1) <= watermark; }
};

inline void AppendKeyTime(EventTime time, std::string& key) {
  AppendKeyInteger(time.time_since_epoch().count(), key);
}
inline EventTime ConsumeKeyTime(std::string_view& key) {
  return EventTime(Duration(ConsumeKeyInteger(key)));
}
inline EventTime TimeAtFront(std::string_view key) { return ConsumeKeyTime(key); }

// The bounds of the sessions that have not expired, which they do the allowed lateness after they
// close. It has a map per partition, ordered by end, so a partition may have any number of them.
// Invariants:
//  - The sessions of a partition neither overlap nor touch.
//  - Each has a timer at or before the next thing that happens to it. Growing moves no timer: one
//    that comes too early is set again.
class SessionIndex {
 public:
  // The ids of a stored session and of the one that has swallowed it, which is no smaller.
  struct Merge {
    EventTime from;
    EventTime into;
  };
  struct Placement {
    std::vector<const SessionWindow*>
        sessions;               // That each row has ended up in. Null for a late one.
    std::vector<Merge> merges;  // In the order in which they happened.
  };
  // A session that has closed or expired.
  struct Due {
    StateKey partition;
    SessionWindow session;
    bool expired = false;  // Then it has left the index.
  };

  SessionIndex(Duration gap, Duration allowed_lateness, OperatorState& state);

  Duration gap() const { return gap_; }
  // The watermark at which a session with this end expires.
  EventTime ExpiryOf(EventTime end) const { return end - Duration(1) + allowed_lateness_; }

  // Takes rows in the order of their arrival. One is late if the session that it would make or join
  // has expired. The result lasts until the next call.
  const Placement& Add(const StateKey& partition, std::span<const EventTime> times,
                       EventTime watermark);
  // The session whose bounds hold the time, its end included.
  std::optional<SessionWindow> Find(const StateKey& partition, EventTime time);
  // For when retractions have left only these parts of a session.
  void Replace(const StateKey& partition, const SessionWindow& whole,
               std::span<SessionWindow> parts, EventTime watermark);

  // The earliest, by its last instant or its expiry. It lasts until the next call.
  std::optional<Due> PopDue(EventTime watermark);
  // No session is due before this watermark.
  EventTime Earliest() const { return timers_.Earliest(); }

 private:
  struct Nearby {
    SessionWindow session;
    bool stored = false;
    bool changed = false;
  };
  using Position = std::vector<Nearby>::iterator;

  void LoadNearby(const StateKey& partition, std::span<const EventTime> times);
  Position FirstEndingFrom(EventTime time);
  bool Place(EventTime time, EventTime watermark);
  void MergeWithNext(Position first);
  void StoreNearby(const StateKey& partition, EventTime watermark);

  // Also gives it a timer, unless it has one that is early enough.
  void Store(const StateKey& partition, SessionWindow& session, EventTime watermark);
  std::string_view SubkeyOf(EventTime end);

  const Duration gap_;
  const Duration allowed_lateness_;
  OperatorState& state_;
  MapTable& sessions_;
  Timers& timers_;  // A key is a time within the session, and then the partition.
  std::optional<Timers::Timer> due_;

  // Of the partition in hand.
  std::vector<Nearby> nearby_;  // In order, with all that its rows touch.
  std::vector<EventTime> loaded_ends_;
  std::vector<EventTime> probes_;
  Placement placement_;
  std::string subkey_;
  std::string value_;
};

}  // namespace weir
