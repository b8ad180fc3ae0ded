#include "taskmanager/exchange/inbox.h"

#include <utility>

#include "common/base/error.h"

namespace weir {

size_t Inbox::AddChannel(size_t input, uint64_t window, Grant grant) {
  channels_.push_back({.input = input, .window = window, .grant = std::move(grant)});
  return channels_.size() - 1;
}

void Inbox::Deliver(size_t channel, Elements elements) {
  {
    const std::lock_guard lock(mutex_);
    Channel& to = channels_[channel];
    if (!to.arrival) {
      to.arrival = arrivals_.size();
      arrivals_.push_back({.channel = channel});
    }
    for (Element& element : elements) {
      if (const auto* rows = std::get_if<Rows>(&element)) {
        if (to.outstanding >= to.window) throw Invalid("rows were sent without credit");
        to.outstanding += rows->cost;
      }
      Enqueue(std::move(element), arrivals_[*to.arrival].elements);
    }
  }
  changed_.notify_one();
}

void Inbox::Wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  changed_.notify_one();
}

std::vector<Inbox::Arrival> Inbox::Collect() {
  const std::lock_guard lock(mutex_);
  for (const Arrival& arrival : arrivals_) channels_[arrival.channel].arrival.reset();
  return std::exchange(arrivals_, {});
}

void Inbox::Consumed(size_t channel, uint32_t cost) {
  Channel& from = channels_[channel];
  from.consumed += cost;
  if (from.consumed < from.window / 2) return;
  {
    const std::lock_guard lock(mutex_);
    from.outstanding -= from.consumed;
  }
  from.grant(std::exchange(from.consumed, 0));
}

void Inbox::Wait(const std::stop_token& stop, Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, deadline, [&] { return woken_ || !arrivals_.empty(); });
  woken_ = false;
}

}  // namespace weir
