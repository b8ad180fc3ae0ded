#include "common/aggregates/arrivals.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>

namespace weir {

ColumnPtr NumberArrivals(size_t rows) {
  // The least number that takes eight bytes. As nanoseconds, it lies in 1972.
  static std::atomic<int64_t> next = int64_t{1} << 56;
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  int64_t seen = next.load();
  while (!next.compare_exchange_weak(seen, std::max(seen, now) + static_cast<int64_t>(rows))) {
  }
  const auto arrivals = Column::Make(Type(TypeId::kBigInt), rows);
  const std::span<int64_t> numbers = arrivals->MutableValues<int64_t>();
  std::iota(numbers.begin(), numbers.end(), std::max(seen, now));
  return arrivals;
}

}  // namespace weir
