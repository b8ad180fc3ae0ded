#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "common/data/type.h"

// The proleptic Gregorian calendar, from 0001-01-01 to 9999-12-31. Days count from 1970-01-01.
namespace weir {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kMillisPerDay = kSecondsPerDay * 1000;
inline constexpr int64_t kNanosPerDay = kMillisPerDay * 1'000'000;
inline constexpr int64_t kFirstDay = -719'162;
inline constexpr int64_t kLastDay = 2'932'896;

// Timestamps are microseconds in an int64_t, or nanoseconds in an Int128.
template <typename Ticks>
inline constexpr Ticks kTicksPerSecond =
    sizeof(Ticks) == sizeof(int64_t) ? 1'000'000 : 1'000'000'000;
template <typename Ticks>
inline constexpr Ticks kTicksPerMilli = kTicksPerSecond<Ticks> / 1000;
template <typename Ticks>
inline constexpr Ticks kTicksPerDay = kTicksPerSecond<Ticks> * kSecondsPerDay;

// Requires a positive divisor.
template <typename Integer>
constexpr Integer FloorDivide(Integer dividend, Integer divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

constexpr bool IsDateInRange(int64_t days) { return days >= kFirstDay && days <= kLastDay; }

template <typename Ticks>
constexpr bool IsTimestampInRange(Ticks ticks) {
  return ticks >= kFirstDay * kTicksPerDay<Ticks> && ticks < (kLastDay + 1) * kTicksPerDay<Ticks>;
}

inline std::chrono::year_month_day CivilFromDays(int64_t days) {
  return std::chrono::sys_days(std::chrono::days(days));
}

inline int64_t DaysFromCivil(std::chrono::year_month_day date) {
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// Ends on the month's last day if the month is too short. Nothing if the result is out of range.
inline std::optional<int64_t> AddMonths(int64_t days, int64_t months) {
  constexpr int64_t kAllMonths = int64_t{12} * 10'000;
  if (months < -kAllMonths || months > kAllMonths) return std::nullopt;
  const auto date = CivilFromDays(days);
  const auto month = date.year() / date.month() + std::chrono::months(months);
  days = DaysFromCivil(month / std::min(date.day(), (month / std::chrono::last).day()));
  if (!IsDateInRange(days)) return std::nullopt;
  return days;
}

}  // namespace weir
