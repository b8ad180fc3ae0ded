#pragma once

#include <functional>
#include <string>
#include <vector>

#include "taskmanager/operators/rows/row_store.h"
#include "taskmanager/operators/sessions/session_contents.h"

namespace weir {

// Remembers the results that sessions have shown before they expire, and turns new ones into a
// retract changelog. The bounds are part of a row's key, so a session that has grown or merged
// deletes its old rows. They are found by their start, which lies within the new bounds.
class ShownSessions {
 public:
  // `output` is so many keys, the calls and the window columns.
  ShownSessions(const Schema& output, size_t keys, OperatorState& state);

  // Deletes the rows within the session's bounds, but for those that have just these bounds and a
  // group key that `stays`.
  void Retract(const StateKey& partition, const SessionWindow& session,
               const std::function<bool(std::string_view)>& stays, Output& out);

  // Says where the next row of the next Update belongs.
  void Expect(const SessionContents::Showing& showing, std::string_view group_key);
  void Update(const Batch& results);

  void Flush(Output& out);

 private:
  struct Expected {
    KeyGroup group = 0;
    bool last = false;
  };

  void Add(ChangeKind kind, std::string_view row);

  OperatorState& state_;
  RowStore shown_;  // A map per partition, by start, end and group key.
  std::vector<Expected> expected_;
  StringList partitions_;
  StringList subkeys_;
  RowPacker packed_;

  // Not yet emitted.
  RowBuffer rows_;
  std::vector<ChangeKind> kinds_;
};

}  // namespace weir
