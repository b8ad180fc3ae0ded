#pragma once

#include <chrono>

namespace weir {

using Duration = std::chrono::milliseconds;

// A row's time attribute, a window bound or a watermark. A watermark W promises that no more rows
// at or before W are expected.
using EventTime = std::chrono::sys_time<Duration>;

inline constexpr EventTime kNoWatermark = EventTime::min();
inline constexpr EventTime kEndOfTime = EventTime::max();

// For timeouts and rates; it never jumps.
using Instant = std::chrono::steady_clock::time_point;

// Thread-safe. An interface, so that tests can stop time.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant Now() const = 0;
  virtual std::chrono::system_clock::time_point WallTime() const = 0;
};

const Clock& SystemClock();

}  // namespace weir
