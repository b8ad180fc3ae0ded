// Adding to times, and the distances between them. A TIMESTAMP_LTZ moves on the time line, whatever
// the session's zone: its days have 24 hours, and its months are those of UTC.

#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/time/units.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

// Any longer interval leaves the calendar. Clamping to it keeps the arithmetic from overflowing.
int64_t ClampInterval(int64_t interval) {
  constexpr int64_t kLongest = (kLastDay - kFirstDay + 2) * kMillisPerDay;
  return std::clamp(interval, -kLongest, kLongest);
}

// A DATE is one tick per day.
template <typename Ticks, Ticks kPerDay>
KernelPtr MonthShiftKernel(int64_t sign) {
  return Vectorize([sign](Ticks time, int64_t months) -> Checked<Ticks> {
    const auto day = static_cast<int64_t>(FloorDivide(time, kPerDay));
    const auto shifted = AddMonths(day, sign * ClampInterval(months));
    return {time + (shifted.value_or(day) - day) * kPerDay, OverflowIf(!shifted)};
  });
}

template <typename Ticks>
KernelPtr TimestampShiftKernel(bool by_months, int64_t sign) {
  if (by_months) return MonthShiftKernel<Ticks, kTicksPerDay<Ticks>>(sign);
  return Vectorize([factor = sign * kTicksPerMilli<Ticks>](Ticks time, int64_t millis) {
    const Ticks shifted = time + ClampInterval(millis) * factor;
    return Checked<Ticks>{shifted, OverflowIf(!IsTimestampInRange(shifted))};
  });
}

// Goes around the clock, and keeps the digits that the type has.
KernelPtr TimeShiftKernel(const Type& type, int64_t sign) {
  return Vectorize([sign, digit = NanosPerDigit(type)](int64_t time, int64_t millis) {
    time = FloorModulo(time + sign * (millis % kMillisPerDay) * kNanosPerMilli, kNanosPerDay);
    return time - time % digit;
  });
}

KernelPtr ShiftKernel(const Expr& call) {
  const int64_t sign = call.function == "-" ? -1 : 1;
  if (call.type.id() == TypeId::kTime) return TimeShiftKernel(call.type, sign);
  const bool by_months = call.arguments[1]->type.id() == TypeId::kIntervalYearMonth;
  if (call.type.layout() == Layout::kInt128) return TimestampShiftKernel<Int128>(by_months, sign);
  if (call.type.IsTimestamp()) return TimestampShiftKernel<int64_t>(by_months, sign);
  if (by_months) return MonthShiftKernel<int64_t, 1>(sign);
  return Vectorize([sign](int64_t day, int64_t millis) {
    const int64_t shifted = day + sign * (millis / kMillisPerDay);
    return Checked<int64_t>{shifted, OverflowIf(!IsDateInRange(shifted))};
  });
}

std::optional<Type> ShiftRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsTemporal(arguments[0]->type)) return std::nullopt;
  if (arguments[1]->type.id() == TypeId::kNull) {
    arguments[1] = NullLiteral(Type(TypeId::kIntervalDayTime));
  }
  const bool has_months = arguments[0]->type.id() != TypeId::kTime;
  const Type& interval = arguments[1]->type;
  if (has_months ? !IsInterval(interval) : interval.id() != TypeId::kIntervalDayTime) {
    return std::nullopt;
  }
  return arguments[0]->type;
}

std::optional<Type> ShiftEitherWayRule(Arguments& arguments) {
  if (arguments.size() == 2 && IsTemporal(arguments[1]->type)) {
    std::swap(arguments[0], arguments[1]);
  }
  return ShiftRule(arguments);
}

std::optional<Type> DifferenceRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsTemporal(arguments[1]->type) || !Unify(arguments)) {
    return std::nullopt;
  }
  return Type(TypeId::kIntervalDayTime);
}

template <typename Ticks>
KernelPtr TimestampDifferenceKernel() {
  return Vectorize(
      [](Ticks a, Ticks b) { return static_cast<int64_t>((a - b) / kTicksPerMilli<Ticks>); });
}

KernelPtr DifferenceKernel(const Expr& call) {
  const Type& type = call.arguments[0]->type;
  if (type.layout() == Layout::kInt128) return TimestampDifferenceKernel<Int128>();
  if (type.IsTimestamp()) return TimestampDifferenceKernel<int64_t>();
  if (type.id() == TypeId::kTime) {
    return Vectorize([](int64_t a, int64_t b) { return (a - b) / kNanosPerMilli; });
  }
  return Vectorize([](int64_t a, int64_t b) { return (a - b) * kMillisPerDay; });
}

// The digits of a second that it takes to show the unit.
int DigitsOf(const TimeUnit& unit) {
  if (!unit.IsBelowDay() || unit.nanos >= kNanosPerSecond) return 0;
  return unit.nanos == kNanosPerMilli ? 3 : unit.nanos == 1 ? 9 : 6;
}

// Checks the arguments of TIMESTAMPADD, and widens the time until it can show the unit.
const TimeUnit* PrepareAddition(Arguments& arguments) {
  const TimeUnit* unit = arguments.size() == 3 ? UnitOf(*arguments[0]) : nullptr;
  if (unit == nullptr || !Integer(arguments[1]) || !Temporal(arguments[2])) return nullptr;
  const Type type = arguments[2]->type;
  if (!unit->HasLength() || (unit->months != 0 && type.id() == TypeId::kTime)) {
    throw UnfitUnit("TIMESTAMPADD", *unit, type);
  }
  if (unit->IsBelowDay()) {
    const int digits = type.id() == TypeId::kDate ? 6 : type.precision();
    arguments[2] = Coerce(arguments[2], WithPrecision(type, std::max(digits, DigitsOf(*unit))));
  }
  return unit;
}

// An interval counts milliseconds, so it serves for all but the finest units.
ExprPtr AddAsInterval(Arguments arguments) {
  const TimeUnit* unit = PrepareAddition(arguments);
  if (unit == nullptr || DigitsOf(*unit) > 3) return nullptr;
  const ExprPtr one =
      unit->months != 0
          ? Literal(std::to_string(unit->months), Type(TypeId::kIntervalYearMonth))
          : Literal(std::to_string(unit->nanos / kNanosPerMilli), Type(TypeId::kIntervalDayTime));
  return Call("+", {arguments[2], Call("*", {one, arguments[1]})});
}

std::optional<Type> AddTicksRule(Arguments& arguments) {
  if (PrepareAddition(arguments) == nullptr) return std::nullopt;
  return arguments[2]->type;
}

KernelPtr AddTicksKernel(const Expr& call) {
  return Vectorize([ticks = UnitOf(*call.arguments[0])->nanos / NanosPerTick(call.type),
                    wraps = call.type.id() == TypeId::kTime, clock = WallClock(call.type, {})](
                       const StringRef&, int64_t count, Int128 time) {
    time += Int128{count} * ticks;
    if (wraps) time = FloorModulo<Int128>(time, kNanosPerDay);
    return Checked<Int128>{time, OverflowIf(!clock.Holds(time))};
  });
}

// The most months that can be added to the earlier time without passing the later one.
int64_t MonthsBetween(WallTime from, WallTime to) {
  if (to < from) return -MonthsBetween(to, from);
  const auto month_of = [](WallTime time) {
    return ValueOf(DateField::kYear, time) * 12 + ValueOf(DateField::kMonth, time);
  };
  const int64_t months = month_of(to) - month_of(from);
  const WallTime moved = {AddMonths(from.day, months).value_or(to.day), from.nanos};
  return moved > to ? months - 1 : months;
}

std::optional<Type> CountUnitsRule(Arguments& arguments) {
  const TimeUnit* unit = arguments.size() == 3 ? UnitOf(*arguments[0]) : nullptr;
  if (unit == nullptr) return std::nullopt;
  const auto type = Unify(std::span(arguments).subspan(1));
  if (!type || !IsTemporal(*type)) return std::nullopt;
  if (!unit->HasLength()) throw UnfitUnit("TIMESTAMPDIFF", *unit, *type);
  return Type(unit->nanos == 1 ? TypeId::kBigInt : TypeId::kInt);
}

KernelPtr CountUnitsKernel(const Expr& call) {
  const TimeUnit& unit = *UnitOf(*call.arguments[0]);
  const Type& type = call.arguments[1]->type;
  if (unit.months != 0) {
    return Vectorize([length = unit.months, clock = WallClock(type, {})](
                         const StringRef&, Int128 from, Int128 to) mutable {
      return MonthsBetween(clock.Read(from), clock.Read(to)) / length;
    });
  }
  // An INT holds the hours of ten thousand years, but not their minutes.
  const bool can_fail = unit.nanos < kNanosPerHour;
  return Vectorize(
      [length = unit.nanos, tick = NanosPerTick(type), range = RangeOf(call.type.id())](
          const StringRef&, Int128 from, Int128 to) {
        const Int128 count = (to - from) * tick / length;
        return Checked<int64_t>{static_cast<int64_t>(count),
                                OverflowIf(count < range.min || count > range.max)};
      },
      can_fail);
}

struct Period {
  ExprPtr first;
  ExprPtr last;
};

// Its ends may come in either order, and the second as a length.
Period PeriodOf(const ExprPtr& start, ExprPtr end) {
  if (IsInterval(end->type)) end = Call("+", {start, end});
  const ExprPtr ascends = Call("<=", {start, end});
  return {Call("CASE", {ascends, start, end}), Call("CASE", {ascends, end, start})};
}

ExprPtr ExpandOverlaps(Arguments arguments) {
  if (arguments.size() != 4) return nullptr;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!Temporal(arguments[i]) && (i % 2 == 0 || !IsInterval(arguments[i]->type))) return nullptr;
  }
  const Period left = PeriodOf(arguments[0], arguments[1]);
  const Period right = PeriodOf(arguments[2], arguments[3]);
  return Call("AND", {Call(">=", {left.last, right.first}), Call(">=", {right.last, left.first})});
}

}  // namespace

void AddTimeArithmetic(Registry& registry) {
  registry.Add({"+", "datetime + interval",
                "A later time. A DATE moves by whole days, and a TIME around the clock.",
                ShiftEitherWayRule, ShiftKernel});
  registry.Add({"-", "datetime - interval", "An earlier time.", ShiftRule, ShiftKernel});
  registry.Add({"-", "datetime - datetime", "The interval between them, in whole milliseconds.",
                DifferenceRule, DifferenceKernel});
  registry.Add({.name = "TIMESTAMPADD",
                .usage = "TIMESTAMPADD(unit, integer, datetime)",
                .description = "The time that many units later, in a type that can show them.",
                .expand = AddAsInterval});
  registry.Add({"TIMESTAMPADD", "TIMESTAMPADD(MICROSECOND or NANOSECOND, integer, datetime)", "",
                AddTicksRule, AddTicksKernel});
  registry.Add({"TIMESTAMPDIFF", "TIMESTAMPDIFF(unit, from, to)",
                "The whole units from one time to the other, as an INT.", CountUnitsRule,
                CountUnitsKernel});
  registry.Add({.name = "OVERLAPS",
                .usage = "(start, end or interval) OVERLAPS (start, end or interval)",
                .description = "Whether two periods share a moment, their ends included.",
                .expand = ExpandOverlaps});
}

}  // namespace weir::expr
