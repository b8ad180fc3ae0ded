#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "taskmanager/exchange/inbox.h"
#include "taskmanager/runtime/progress_merger.h"

namespace weir {

struct InputRows {
  size_t input = 0;
  Batch batch;
};

using InputEvent = std::variant<InputRows, Progress, proto::Barrier, EndOfData>;

// Turns a task's channels into one sequence of events: it merges progress, aligns barriers and
// joins small batches. Channels take turns. One that must wait is simply not read, so its producer
// runs out of credit.
// Invariants:
//  - The first event is Progress, and comes once every channel has said whether it begins idle. So
//    which rows are late never depends on how soon an idle channel says so.
//  - A barrier comes after all rows that precede it on any channel, and before all that follow it.
//  - Rows are never joined across another event.
// Threading: confined to the task's thread.
class InputGate {
 public:
  // Requires that `inbox` has all its channels. Joined batches hold up to about `batch_rows`.
  // `heard` has the origins that each channel hears.
  InputGate(Inbox& inbox, size_t batch_rows, const std::vector<Origins>& heard);

  // Nothing, if the task would have to wait.
  std::optional<InputEvent> Next();

  // Ends an alignment for this checkpoint or an older one, and drops their barriers from now on.
  void AbortThrough(uint64_t checkpoint_id);

 private:
  struct Channel {
    std::deque<Element> queue;
    bool begun = false;
    bool held = false;
    bool listed = false;  // In `turns_`.
  };

  void Collect();
  void ListIfReadable(size_t channel);
  void ReleaseAll();
  void Read(size_t channel);
  void Begin(size_t channel, const Element& first);
  void Handle(size_t channel, Rows rows);
  void Handle(size_t channel, Progress progress);
  void Handle(size_t channel, proto::Barrier barrier);
  void Handle(size_t channel, EndOfData);
  void PublishProgress();
  void Publish(InputEvent event);
  void PublishSmallBatches();

  Inbox& inbox_;
  const size_t batch_rows_;
  std::vector<Channel> channels_;
  std::deque<size_t> turns_;
  std::deque<InputEvent> events_;

  size_t begun_ = 0;
  ProgressMerger merger_;

  uint64_t next_checkpoint_ = 0;  // Lower ids have passed, were aborted or were overtaken.
  size_t aligned_ = 0;            // Channels that are held at the barrier `next_checkpoint_`.

  std::vector<Batch> small_batches_;
  size_t small_input_ = 0;
  size_t small_rows_ = 0;
  uint64_t small_cost_ = 0;
};

}  // namespace weir
