#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jobmanager/loop/event_loop.h"
#include "proto/job_service.pb.h"

namespace weir {

using JobEvents = std::vector<proto::JobEvent>;

// What a job's watchers read: its notices, a SELECT's rows, and last of all how it ended. Notices
// are there for every watcher; each batch of rows is handed out once.
// Threading: confined to the loop.
class JobFeed {
 public:
  static constexpr size_t kMostBufferedBytes = size_t{4} << 20;
  static constexpr size_t kMostNotices = 100;

  explicit JobFeed(const Clock& clock) : clock_(clock) {}

  void Notify(std::string text);

  void Show(std::string batch);
  // Keeps a batch back that was emitted after that barrier. Held rows have no bound, since the
  // barrier that frees them must get past the task that emits them.
  void Hold(uint64_t after_checkpoint, std::string batch);
  // Shows the held batches that were emitted before the checkpoint's barrier.
  void ShowHeld(uint64_t checkpoint_id);
  // Calls back once the watcher has left room for more rows.
  void WhenRoom(Callback callback);
  // The attempt is over: forgets the held rows, and lets all callers of WhenRoom go.
  void DropHeld();
  // No one will read the rows.
  void DropAll();

  void End(const proto::JobStatus& status);

  // Replies once there is an event, with all there are, leaving out notices up to position `after`.
  void Next(uint64_t after, Reply<JobEvents> reply);

  bool has_shown_rows() const { return has_shown_rows_; }

 private:
  JobEvents Take(uint64_t after);
  void Deliver();
  void MakeRoom();

  const Clock& clock_;
  std::deque<proto::JobEvent> notices_;
  std::vector<std::pair<uint64_t, std::string>> held_;
  std::vector<std::string> shown_;
  size_t shown_bytes_ = 0;
  bool has_shown_rows_ = false;
  bool dropping_ = false;
  std::optional<proto::JobStatus> ended_;
  std::vector<Callback> awaiting_room_;
  std::vector<std::pair<uint64_t, Reply<JobEvents>>> readers_;
};

}  // namespace weir
