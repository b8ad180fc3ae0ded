#include "jobmanager/scheduler/job_feed.h"

#include <algorithm>
#include <chrono>

namespace weir {

void JobFeed::Notify(std::string text) {
  // From the wall clock, so that positions also rise across a restart of the job manager.
  uint64_t position =
      std::chrono::floor<std::chrono::microseconds>(clock_.WallTime().time_since_epoch()).count();
  position = std::max(position, (notices_.empty() ? 0 : notices_.back().position()) + 1);
  if (notices_.size() == kMostNotices) notices_.pop_front();
  proto::JobEvent& event = notices_.emplace_back();
  event.set_notice(std::move(text));
  event.set_position(position);
  Deliver();
}

void JobFeed::Show(std::string batch) {
  if (dropping_) return;
  has_shown_rows_ = true;
  shown_bytes_ += sizeof(std::string) + batch.size();
  shown_.push_back(std::move(batch));
  Deliver();
}

void JobFeed::Hold(uint64_t after_checkpoint, std::string batch) {
  held_.emplace_back(after_checkpoint, std::move(batch));
}

void JobFeed::ShowHeld(uint64_t checkpoint_id) {
  for (auto& [after_checkpoint, batch] : std::exchange(held_, {})) {
    if (after_checkpoint < checkpoint_id) {
      Show(std::move(batch));
    } else {
      Hold(after_checkpoint, std::move(batch));
    }
  }
}

void JobFeed::WhenRoom(Callback callback) {
  if (shown_bytes_ < kMostBufferedBytes) return callback();
  awaiting_room_.push_back(std::move(callback));
}

void JobFeed::DropHeld() {
  held_.clear();
  MakeRoom();
}

void JobFeed::DropAll() {
  dropping_ = true;
  shown_.clear();
  shown_bytes_ = 0;
  readers_.clear();
  DropHeld();
}

void JobFeed::End(const proto::JobStatus& status) {
  ended_ = status;
  Deliver();
}

void JobFeed::Next(uint64_t after, Reply<JobEvents> reply) {
  JobEvents events = Take(after);
  if (events.empty()) {
    readers_.emplace_back(after, std::move(reply));
  } else {
    reply(std::move(events));
  }
}

JobEvents JobFeed::Take(uint64_t after) {
  JobEvents events;
  for (const proto::JobEvent& notice : notices_) {
    if (notice.position() > after) events.push_back(notice);
  }
  for (std::string& batch : std::exchange(shown_, {})) {
    events.emplace_back().set_batch(std::move(batch));
  }
  shown_bytes_ = 0;
  MakeRoom();
  if (ended_) *events.emplace_back().mutable_ended() = *ended_;
  return events;
}

void JobFeed::Deliver() {
  for (auto& [after, reply] : std::exchange(readers_, {})) Next(after, std::move(reply));
}

void JobFeed::MakeRoom() {
  for (const Callback& callback : std::exchange(awaiting_room_, {})) callback();
}

}  // namespace weir
