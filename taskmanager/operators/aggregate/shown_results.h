#pragma once

#include <string>
#include <vector>

#include "taskmanager/operators/aggregate/group_states.h"
#include "taskmanager/operators/operator.h"
#include "taskmanager/state/map_table.h"
#include "taskmanager/state/operator_state.h"

namespace weir {

// Remembers the last result that each group of a window has shown, and turns new results into a
// retract changelog. It fills a batch from many windows when they are small.
class ShownResults {
 public:
  // The references must outlive it. `output` ends in the window columns.
  ShownResults(const Aggregation& aggregation, Schema output, WindowTime& time,
               OperatorState& state);

  // Shows the results of `states`, whose groups have `keys`. Emits the batches that become full.
  void Update(const StateKey& window, EventTime end, const StringList& keys, GroupStates& states,
              Output& out);
  void Flush(Output& out);
  void Forget(const StateKey& window) { shown_.Clear(window); }

 private:
  void Add(ChangeKind kind, std::string_view key, EventTime end, std::string_view results);

  const Aggregation& aggregation_;
  const Schema output_;
  WindowTime& time_;
  // A result is laid out like a packed state, with a value as a key in place of each accumulator.
  // So it is migrated like one.
  MapTable& shown_;
  std::vector<KeyEncoder> encoders_;  // By call.
  std::string packed_;

  // The rows not yet emitted.
  std::vector<ChangeKind> kinds_;
  StringList keys_;
  std::vector<EventTime> ends_;
  StringList results_;
};

}  // namespace weir
