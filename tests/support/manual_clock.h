#pragma once

#include <atomic>

#include "common/base/time.h"

namespace weir::testing {

// Stands still until it is advanced. Its wall time starts at 2024-03-01 00:00:00 UTC.
class ManualClock final : public Clock {
 public:
  void Advance(Duration time) { millis_ += time.count(); }

  Instant Now() const override { return Instant(Duration(millis_)); }
  std::chrono::system_clock::time_point WallTime() const override {
    return std::chrono::sys_days(std::chrono::year(2024) / 3 / 1) + Duration(millis_);
  }

 private:
  std::atomic<int64_t> millis_ = 0;
};

}  // namespace weir::testing
