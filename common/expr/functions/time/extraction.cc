// EXTRACT and its shorthands.

#include "common/expr/functions/time/temporal.h"
#include "common/expr/functions/time/units.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

// Each part has the sign of the whole. Null if the interval has no such part.
KernelPtr PartOfInterval(const TimeUnit& unit, const Type& type) {
  if (type.id() == TypeId::kIntervalYearMonth) {
    if (unit.months == 0) return nullptr;
    return Vectorize([length = unit.months](const StringRef&, int64_t months) {
      return length >= 12 ? months / length : (months % 12 - 1) / length + 1;
    });
  }
  const bool is_total = unit.field == DateField::kDay || unit.field == DateField::kEpochSecond;
  if (is_total) {
    const int64_t length = unit.field == DateField::kDay ? kMillisPerDay : 1000;
    return Vectorize([length](const StringRef&, int64_t millis) { return millis / length; });
  }
  if (!unit.IsBelowDay()) return nullptr;
  return Vectorize([field = unit.field](const StringRef&, int64_t millis) {
    const int64_t part = ValueOf(field, {0, std::abs(millis % kMillisPerDay) * kNanosPerMilli});
    return millis < 0 ? -part : part;
  });
}

// Spares the commonest calls a function call and a switch for each row.
template <int64_t kSeconds, int64_t kCount>
KernelPtr ClockHand(TimeZone zone) {
  return Vectorize([zone](const StringRef&, int64_t micros) mutable {
    // No local time lies before this midnight, so the division is unsigned.
    constexpr int64_t kOrigin = (kFirstDay - 400) * kTicksPerDay<int64_t>;
    const auto since = static_cast<uint64_t>(ToLocalTicks(micros, zone) - kOrigin);
    return static_cast<int64_t>(since / (kSeconds * kTicksPerSecond<int64_t>) % kCount);
  });
}

KernelPtr PartOfTime(const TimeUnit& unit, const Type& type, TimeZone zone) {
  if (type.id() == TypeId::kTime && !IsTimeOfDay(unit.field)) return nullptr;
  if (type.IsTimestamp() && type.layout() == Layout::kInt64) {
    if (unit.field == DateField::kHour) return ClockHand<3600, 24>(zone);
    if (unit.field == DateField::kMinute) return ClockHand<60, 60>(zone);
  }
  return Vectorize(
      [field = unit.field, clock = WallClock(type, zone)](const StringRef&, Int128 time) mutable {
        return ValueOf(field, clock.Read(time));
      });
}

KernelPtr ExtractKernel(const Expr& call, const EvaluationContext& context) {
  const TimeUnit& unit = *UnitOf(*call.arguments[0]);
  const Type& type = call.arguments[1]->type;
  KernelPtr kernel =
      IsInterval(type) ? PartOfInterval(unit, type) : PartOfTime(unit, type, ZoneOf(type, context));
  if (!kernel) throw UnfitUnit(call.function, unit, type);
  return kernel;
}

bool Unit(ExprPtr& argument) { return UnitOf(*argument) != nullptr; }

bool TimeOrInterval(ExprPtr& argument) { return Temporal(argument) || IsInterval(argument->type); }

}  // namespace

void AddExtraction(Registry& registry) {
  registry.Add({"EXTRACT", "EXTRACT(unit FROM datetime or interval)",
                "A field as a BIGINT; of a TIMESTAMP_LTZ, in the session's zone.",
                Signature({Unit, TimeOrInterval}, Type(TypeId::kBigInt)), ExtractKernel});

  const auto add = [&](std::string_view usage, std::string_view unit,
                       std::string_view description) {
    const auto expand = [unit](Arguments arguments) -> ExprPtr {
      if (arguments.size() != 1 || !TimeOrInterval(arguments[0])) return nullptr;
      return Call("EXTRACT",
                  {Literal(unit, Type::Char(static_cast<int>(unit.size()))), arguments[0]});
    };
    registry.Add({.name = usage.substr(0, usage.find('(')),
                  .usage = usage,
                  .description = description,
                  .expand = expand});
  };
  add("YEAR(datetime)", "YEAR", "The year.");
  add("QUARTER(datetime)", "QUARTER", "The quarter, 1 to 4.");
  add("MONTH(datetime)", "MONTH", "The month, 1 to 12.");
  add("WEEK(datetime)", "WEEK", "The ISO week, 1 to 53.");
  add("DAYOFYEAR(datetime)", "DOY", "The day of the year, 1 to 366.");
  add("DAYOFMONTH(datetime)", "DAY", "The day of the month, 1 to 31.");
  add("DAYOFWEEK(datetime)", "DOW", "1 for Sunday to 7 for Saturday.");
  add("HOUR(datetime)", "HOUR", "The hour, 0 to 23.");
  add("MINUTE(datetime)", "MINUTE", "The minute, 0 to 59.");
  add("SECOND(datetime)", "SECOND", "The second, 0 to 59.");
}

}  // namespace weir::expr
