#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "taskmanager/exchange/element.h"

namespace weir {

// The consuming ends of a task's channels, and the one place where the task waits for work.
// Delivery never blocks: credit bounds what a channel can hold.
// Threading: any thread may call Deliver and Wake, once all channels are added. The rest belongs
// to the task's thread.
class Inbox {
 public:
  using Grant = std::function<void(uint64_t credit)>;

  struct Arrival {
    size_t channel = 0;
    Elements elements;
  };

  // Returns the channel's index. `input` says which input of the task's first operator it feeds.
  size_t AddChannel(size_t input, uint64_t window, Grant grant);
  size_t channel_count() const { return channels_.size(); }
  size_t InputOf(size_t channel) const { return channels_[channel].input; }

  // Throws if the producer had no credit for them.
  void Deliver(size_t channel, Elements elements);
  void Wake();

  // All that was delivered since the last call.
  std::vector<Arrival> Collect();
  // Gives credit back in halves of the window, so that a blocked producer wakes with room to run.
  void Consumed(size_t channel, uint32_t cost);
  // Returns when there is something to collect, after a Wake, at `deadline` or on `stop`.
  void Wait(const std::stop_token& stop, Instant deadline = Instant::max());

 private:
  struct Channel {
    size_t input = 0;
    uint64_t window = 0;
    Grant grant;
    uint64_t consumed = 0;          // But not given back yet.
    uint64_t outstanding = 0;       // Delivered, but not given back yet. Guarded by the mutex.
    std::optional<size_t> arrival;  // Its place in `arrivals_`. Guarded by the mutex.
  };

  std::vector<Channel> channels_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Arrival> arrivals_;
  bool woken_ = false;
};

}  // namespace weir
