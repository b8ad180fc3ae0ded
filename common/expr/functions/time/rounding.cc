// FLOOR and CEIL to a unit of time.

#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/time/units.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

// The first day of the unit in which `day` lies, or with `next` of the one after it.
int64_t StartOfUnit(const TimeUnit& unit, int64_t day, bool next) {
  if (unit.field == DateField::kDay) return day + (next ? 1 : 0);
  if (unit.months == 0) return StartOfWeek(day) + (next ? 7 : 0);
  // Centuries and millennia count from the year 1, and decades from the year 0.
  const int64_t origin = unit.field < DateField::kDecade ? 1 : 0;
  const auto date = CivilFromDays(day);
  const int64_t months =
      (static_cast<int>(date.year()) - origin) * 12 + static_cast<unsigned>(date.month()) - 1;
  return FirstDayOf(origin, (FloorDivide(months, unit.months) + (next ? 1 : 0)) * unit.months + 1);
}

// The offset may differ between a time and its midnight, so that is looked up anew.
KernelPtr ToDays(const TimeUnit& unit, bool up, const Type& type, WallClock clock, bool can_fail) {
  // As in Flink, a DATE counts as a whole day, whose ceiling is the next one.
  const bool always_moves = type.id() == TypeId::kDate && unit.field == DateField::kDay;
  return Vectorize(
      [&unit, up, always_moves, clock](Int128 value, const StringRef&) mutable {
        const int64_t day = clock.Read(value).day;
        Int128 rounded = clock.StartOf(StartOfUnit(unit, day, false));
        if (up && (rounded != value || always_moves)) {
          rounded = clock.StartOf(StartOfUnit(unit, day, true));
        }
        return Checked<Int128>{rounded, OverflowIf(!clock.Holds(rounded))};
      },
      can_fail);
}

// Keeps the time's own offset, so the two passes of a repeated hour stay apart.
KernelPtr WithinDay(const TimeUnit& unit, bool up, const Type& type, WallClock clock,
                    bool can_fail) {
  return Vectorize(
      [length = unit.nanos, up, tick = NanosPerTick(type), wraps = type.id() == TypeId::kTime,
       clock](Int128 value, const StringRef&) mutable {
        const int64_t past = clock.Read(value).nanos % length;
        value += ((up && past != 0 ? length : 0) - past) / tick;
        if (wraps && value == kNanosPerDay) value = 0;
        return Checked<Int128>{value, OverflowIf(!clock.Holds(value))};
      },
      can_fail);
}

KernelPtr RoundingKernel(const Expr& call, const EvaluationContext& context) {
  const TimeUnit& unit = *UnitOf(*call.arguments[1]);
  const Type& type = call.type;
  if (!unit.HasLength() || (type.id() == TypeId::kTime && !unit.IsBelowDay())) {
    throw UnfitUnit(call.function, unit, type);
  }
  const bool up = call.function == "CEIL";
  // Only these can begin before 0001-01-01.
  const bool can_fail = up || type.id() == TypeId::kTimestampLtz ||
                        unit.field == DateField::kDecade || unit.field == DateField::kIsoWeek;
  const auto make = unit.IsBelowDay() ? WithinDay : ToDays;
  return make(unit, up, type, WallClock(type, ZoneOf(type, context)), can_fail);
}

std::optional<Type> RoundingRule(Arguments& arguments) {
  if (arguments.size() != 2 || !Temporal(arguments[0]) || UnitOf(*arguments[1]) == nullptr) {
    return std::nullopt;
  }
  return arguments[0]->type;
}

}  // namespace

void AddTimeRounding(Registry& registry) {
  registry.Add({"FLOOR", "FLOOR(datetime TO unit)",
                "The start of the unit in which the time lies. Weeks begin on Sunday.",
                RoundingRule, RoundingKernel});
  registry.Add({"CEIL", "CEIL(datetime TO unit)", "The first start of a unit at or after the time.",
                RoundingRule, RoundingKernel});
}

}  // namespace weir::expr
