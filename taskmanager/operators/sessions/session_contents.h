#pragma once

#include <span>

#include "taskmanager/operators/operator.h"
#include "taskmanager/operators/sessions/session_index.h"

namespace weir {

// What an operator keeps of the rows of each session, and what it emits for them. A session is
// known here by a key of its own, which stays while its bounds move.
class SessionContents {
 public:
  // Neighbouring rows of a batch that are in one session.
  struct Stretch {
    StateKey key;
    ListRef rows;
  };
  struct Showing {
    StateKey key;
    StateKey partition;
    const SessionWindow& session;
    bool last = false;  // It will not be shown again.
  };

  virtual ~SessionContents() = default;

  // The stretches cover the batch. The rows of a partition are in the order of their arrival.
  virtual void Add(const Batch& rows, std::span<const Stretch> stretches) = 0;
  // Two sessions have merged.
  virtual void Move(const StateKey& from, const StateKey& into) = 0;
  virtual void Drop(const StateKey& key) = 0;

  // These two emit the batches that become full.
  virtual void Show(const Showing& showing, Output& out) = 0;
  // Retracts whatever has been shown within the session's bounds.
  virtual void Hide(const StateKey& /*partition*/, const SessionWindow& /*session*/,
                    Output& /*out*/) {}
  virtual void Flush(Output& out) = 0;
};

}  // namespace weir
