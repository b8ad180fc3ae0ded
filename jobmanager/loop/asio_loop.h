#pragma once

#include <memory>

#include "jobmanager/loop/event_loop.h"

namespace weir {

// An EventLoop on a thread of its own, with a few more for blocking work. Timers and work queues
// must be gone before it is.
class AsioLoop final : public EventLoop {
 public:
  AsioLoop();
  // Waits for the callbacks and work that are running, and drops the rest.
  ~AsioLoop() override;

  // The way in from other threads.
  void Post(Callback callback);

  const Clock& clock() const override { return SystemClock(); }
  Pending After(Duration delay, Callback callback) override;
  std::unique_ptr<WorkQueue> MakeWorkQueue() override;

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace weir
