#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "taskmanager/operators/aggregate/group_states.h"
#include "taskmanager/state/map_table.h"
#include "taskmanager/state/operator_state.h"

namespace weir {

// How often each value has been seen, for the calls that are not fed by rows. Each call has a table
// of maps. A sub-key is a value, after the group's key if the map holds many groups.
//
// The values of an ordered call start with their arrival, so each row has an entry of its own. If
// rows can be retracted or repeats dropped, a second table finds a value's arrivals.
class ValueCounts {
 public:
  // Where one group's values are.
  struct Place {
    StateKey map;
    std::string_view prefix;
  };

  // Both must outlive it.
  ValueCounts(const Aggregation& aggregation, OperatorState& state);

  MapTable& table(uint32_t call) const { return *tables_[call]; }
  static int64_t CountOf(std::string_view stored) { return UnpackSigned(stored); }
  // 1 if adding to a count makes its value come, -1 if it makes it go, and else 0.
  static int ChangeOfPresence(int64_t before, int64_t added) {
    return static_cast<int>(before + added > 0) - static_cast<int>(before > 0);
  }
  // Of a call's table. It stays the same when other calls are dropped.
  static std::string TableName(const OperatorState& state, uint32_t call);

  // Returns the count as it was. It may evict.
  int64_t Add(const Place& place, const Partial::Value& value);
  // Also tells a DISTINCT call if the value came or went. Takes the counts of spread calls too.
  void AddAndFeed(const Place& place, const Partial::Value& value, GroupIndex group,
                  GroupStates& states);
  // Gives the other calls the values that their results need. Call it once, after the group's last
  // AddAndFeed.
  void FeedResults(const Place& place, GroupIndex group, GroupStates& states);
  // The part of that which a packed state lacks: for the calls that are fed all values.
  void FeedCollected(const Place& place, GroupIndex group, GroupStates& states);

  // Adds a group's values in another map to those at `into`.
  void Copy(const StateKey& from, const Place& into);

  void Clear(const StateKey& map);

 private:
  void AddArrival(const Place& place, const Partial::Value& value);
  bool Reconcile(const Place& place, const Partial::Value& value);
  void FeedCall(uint32_t call, const Place& place, GroupIndex group, GroupStates& states);

  const Aggregation& aggregation_;
  OperatorState& state_;
  std::vector<MapTable*> tables_;  // By call.
  // By call, or null: from the value and its arrival to the count and the start of the entry.
  std::vector<MapTable*> arrivals_;
  uint64_t additions_ = 0;
  std::string subkey_;
  std::string count_;
  std::string plain_;
  std::string inverted_;
};

}  // namespace weir
