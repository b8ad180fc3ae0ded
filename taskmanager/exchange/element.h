#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "common/base/time.h"
#include "common/data/batch.h"
#include "proto/worker_service.pb.h"
#include "taskmanager/exchange/origins.h"

// What travels on a channel, from one task to another, in order. Only rows need credit.
namespace weir {

struct Rows {
  Batch batch;
  uint32_t cost = 0;  // In credit.
};

// A channel's first element, and sent again whenever it changes. The watermark rises only while
// some origin is active.
struct Progress {
  EventTime watermark = kNoWatermark;
  Origins active;  // Of those that the channel hears, the ones that are not idle.

  bool idle() const { return active.empty(); }

  friend bool operator==(const Progress&, const Progress&) = default;
};

// Stands for the watermark kEndOfTime too. Only barriers follow it.
struct EndOfData {};

using Element = std::variant<Rows, Progress, proto::Barrier, EndOfData>;
using Elements = std::vector<Element>;

// A consumer must see which origins were active for each rise, to know which other channels to wait
// for. The end of time does not stand for the last watermark: users' timers can tell which fired
// them.
inline bool StandsFor(const Element& later, const Element& earlier) {
  const auto* next = std::get_if<Progress>(&later);
  const auto* last = std::get_if<Progress>(&earlier);
  if (next == nullptr || last == nullptr || next->active != last->active) return false;
  return next->watermark != kEndOfTime || last->watermark == kNoWatermark;
}

// Makes room for more Progress at the end of a queue. Of a run of it, there remain the first, whose
// rise is unknown, and one for all later rises, with every origin that was active for any.
template <typename Queue>
void FoldProgress(Queue& queue) {
  const auto from_end = [&](size_t count) {
    return count <= queue.size() ? std::get_if<Progress>(&queue[queue.size() - count]) : nullptr;
  };
  const Progress* last = from_end(1);
  Progress* before = from_end(2);
  if (last == nullptr || before == nullptr) return;
  if (last->watermark > before->watermark) {
    if (from_end(3) == nullptr) return;
    before->watermark = last->watermark;
    before->active |= last->active;
  }
  queue.pop_back();
}

// Progress needs no credit, so it is merged here to keep a queue small that nobody reads.
template <typename Queue>
void Enqueue(Element element, Queue& queue) {
  if (std::holds_alternative<Progress>(element)) FoldProgress(queue);
  if (!queue.empty() && StandsFor(element, queue.back())) queue.pop_back();
  queue.push_back(std::move(element));
}

}  // namespace weir
