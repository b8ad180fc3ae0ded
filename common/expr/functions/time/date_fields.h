#pragma once

#include "common/expr/functions/time/wall_time.h"

namespace weir::expr {

// A number that EXTRACT or a date pattern takes from a wall time.
enum class DateField : uint8_t {
  kEra,  // 1 for BC, 2 for AD.
  kMillennium,
  kCentury,
  kDecade,
  kYear,
  kQuarter,
  kMonth,
  kDay,
  kDayOfYear,
  kModifiedJulianDay,
  // An ISO week begins on Monday, and lies in the year of its Thursday.
  kIsoWeekYear,
  kIsoWeek,
  kIsoWeekday,
  // Other weeks are American: they begin on Sunday, and lie in the year of their Saturday.
  kWeekYear,
  kWeek,
  kWeekday,
  kWeekOfMonth,
  kWeekdayInMonth,  // 2 on a month's second Monday.
  kEpochSecond,
  // From here on, the day does not matter.
  kHalfDay,  // 1 for AM, 2 for PM.
  kHour,
  kHour1To24,
  kHour0To11,
  kHour1To12,
  kMinute,
  kSecond,
  kMilli,
  kMicro,
  kNano,
  kMilliOfDay,
  kNanoOfDay,
};

inline constexpr size_t kDateFieldCount = static_cast<size_t>(DateField::kNanoOfDay) + 1;

inline bool IsTimeOfDay(DateField field) { return field >= DateField::kHalfDay; }

int64_t ValueOf(DateField field, WallTime time);

// For how many nanoseconds, counted from midnight, the field keeps its value. At most a day.
int64_t StepOf(DateField field);

// Months beyond 1 to 12 lie in other years.
int64_t FirstDayOf(int64_t year, int64_t month = 1);

// The Sunday on or before `day`.
inline int64_t StartOfWeek(int64_t day) { return day - FloorModulo<int64_t>(day + 4, 7); }

}  // namespace weir::expr
