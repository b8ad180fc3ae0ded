#include "common/expr/functions/time/date_fields.h"

namespace weir::expr {
namespace {

int64_t YearOf(int64_t day) { return static_cast<int>(CivilFromDays(day).year()); }
int64_t MonthOf(int64_t day) { return static_cast<unsigned>(CivilFromDays(day).month()); }
int64_t DayOfMonth(int64_t day) { return static_cast<unsigned>(CivilFromDays(day).day()); }
int64_t DayOfYear(int64_t day) { return day - FirstDayOf(YearOf(day)) + 1; }
int64_t IsoWeekday(int64_t day) { return day - StartOfWeek(day - 1); }
int64_t IsoThursday(int64_t day) { return day - IsoWeekday(day) + 4; }
int64_t Saturday(int64_t day) { return StartOfWeek(day) + 6; }

// The first seven days are 1.
int64_t InWeeks(int64_t day_number) { return (day_number + 6) / 7; }

}  // namespace

int64_t ValueOf(DateField field, WallTime time) {
  using enum DateField;
  const auto [day, nanos] = time;
  switch (field) {
    case kEra:
      return day < kFirstDay ? 1 : 2;
    case kMillennium:
      return (YearOf(day) + 999) / 1000;
    case kCentury:
      return (YearOf(day) + 99) / 100;
    case kDecade:
      return YearOf(day) / 10;
    case kYear:
      return YearOf(day);
    case kQuarter:
      return (MonthOf(day) + 2) / 3;
    case kMonth:
      return MonthOf(day);
    case kDay:
      return DayOfMonth(day);
    case kDayOfYear:
      return DayOfYear(day);
    case kModifiedJulianDay:
      return day - FirstDayOf(1858, 11) - 16;
    case kIsoWeekYear:
      return YearOf(IsoThursday(day));
    case kIsoWeek:
      return InWeeks(DayOfYear(IsoThursday(day)));
    case kIsoWeekday:
      return IsoWeekday(day);
    case kWeekYear:
      return YearOf(Saturday(day));
    case kWeek:
      return InWeeks(DayOfYear(Saturday(day)));
    case kWeekday:
      return day - StartOfWeek(day) + 1;
    case kWeekOfMonth:
      return InWeeks(DayOfMonth(day) + Saturday(day) - day);
    case kWeekdayInMonth:
      return InWeeks(DayOfMonth(day));
    case kEpochSecond:
      return day * kSecondsPerDay + nanos / kNanosPerSecond;
    case kHalfDay:
      return nanos / (12 * kNanosPerHour) + 1;
    case kHour:
      return nanos / kNanosPerHour;
    case kHour1To24:
      return (nanos / kNanosPerHour + 23) % 24 + 1;
    case kHour0To11:
      return nanos / kNanosPerHour % 12;
    case kHour1To12:
      return (nanos / kNanosPerHour + 11) % 12 + 1;
    case kMinute:
      return nanos / kNanosPerMinute % 60;
    case kSecond:
      return nanos / kNanosPerSecond % 60;
    case kMilli:
      return nanos % kNanosPerSecond / kNanosPerMilli;
    case kMicro:
      return nanos % kNanosPerSecond / 1000;
    case kNano:
      return nanos % kNanosPerSecond;
    case kMilliOfDay:
      return nanos / kNanosPerMilli;
    case kNanoOfDay:
      break;
  }
  return nanos;
}

int64_t StepOf(DateField field) {
  if (field == DateField::kEpochSecond || field == DateField::kSecond) return kNanosPerSecond;
  if (!IsTimeOfDay(field)) return kNanosPerDay;
  if (field < DateField::kMinute) return kNanosPerHour;
  return field == DateField::kMinute ? kNanosPerMinute : 1;
}

int64_t FirstDayOf(int64_t year, int64_t month) {
  const auto january = std::chrono::year(static_cast<int>(year)) / std::chrono::January;
  return DaysFromCivil((january + std::chrono::months(month - 1)) / 1);
}

}  // namespace weir::expr
