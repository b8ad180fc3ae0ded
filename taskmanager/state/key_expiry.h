#pragma once

#include <vector>

#include "common/base/time.h"
#include "taskmanager/state/row_table.h"
#include "taskmanager/state/timers.h"

namespace weir {

// Time to live, by the wall clock. A key leaves all of an operator's tables at once, so that a
// distinct set never outlives its count, nor the reverse.
class KeyExpiry {
 public:
  // `last_writes` is restored already; `checks` is empty, and is filled by Adopt.
  KeyExpiry(Duration ttl, const Clock& clock, RowTable& last_writes, Timers& checks);

  void Cover(RowTable& table) { rows_.push_back(&table); }
  void Cover(MapTable& table) { maps_.push_back(&table); }

  void Renew(const StateKey& key);
  // For a key that the operator has erased.
  void Forget(const StateKey& key) { last_writes_.Erase(key); }
  // For a restored key. It keeps its age, if it was stored with one.
  void Adopt(const StateKey& key);

  // Reads the clock, which then stands still for the calls that follow.
  void BeginRound();
  // Expires a key, or finds that it was renewed. Returns false if none is due.
  bool CheckOne();

 private:
  const Duration ttl_;
  const Clock& clock_;
  RowTable& last_writes_;
  Timers& checks_;  // One per key, at or before its deadline: a renewal moves no timer.
  std::vector<RowTable*> rows_;
  std::vector<MapTable*> maps_;
  EventTime now_;
  std::string packed_now_;
};

}  // namespace weir
