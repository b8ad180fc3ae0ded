// Dates and timestamps. TIMESTAMP_LTZ is computed in UTC, the only session zone.

#include <cmath>

#include "common/data/calendar.h"
#include "common/data/time_text.h"
#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/time/temporal.h"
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

KernelPtr ShiftKernel(const Expr& call) {
  const int64_t sign = call.function == "-" ? -1 : 1;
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
  if (arguments.size() != 2 || !IsDatetime(arguments[0]->type)) return std::nullopt;
  if (arguments[1]->type.id() == TypeId::kNull) {
    arguments[1] = NullLiteral(Type(TypeId::kIntervalDayTime));
  }
  if (!IsInterval(arguments[1]->type)) return std::nullopt;
  return arguments[0]->type;
}

std::optional<Type> ShiftEitherWayRule(Arguments& arguments) {
  if (arguments.size() == 2 && IsDatetime(arguments[1]->type))
    std::swap(arguments[0], arguments[1]);
  return ShiftRule(arguments);
}

std::optional<Type> DifferenceRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsDatetime(arguments[1]->type) || !Unify(arguments)) {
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
  return Vectorize([](int64_t a, int64_t b) { return (a - b) * kMillisPerDay; });
}

using EpochResult = Checked<std::optional<int64_t>>;

// `Count` is a double, or a whole number.
template <typename Count>
EpochResult FromEpoch(Count count, int64_t precision) {
  if (precision != 0 && precision != 3) return {0, Fault::kBadArgument};
  const Count millis_each = precision == 0 ? 1000 : 1;
  constexpr auto kFarOut = static_cast<Count>(int64_t{1} << 50);
  if (!(-kFarOut < count && count < kFarOut)) return {};
  const auto millis = static_cast<int64_t>(count * millis_each);
  if (millis < kFirstDay * kMillisPerDay || millis >= (kLastDay + 1) * kMillisPerDay) return {};
  return {millis * kTicksPerMilli<int64_t>};
}

KernelPtr FromEpochKernel(const Expr& call) {
  const auto* constant = ConstantOf<int64_t>(*call.arguments[1]);
  if (constant != nullptr && *constant != 0 && *constant != 3) {
    throw Invalid(
        "the precision of TO_TIMESTAMP_LTZ is 0 for seconds or 3 for milliseconds, not {}",
        *constant);
  }
  const bool can_fail = constant == nullptr;
  const Type& type = call.arguments[0]->type;
  if (type.IsFloating()) {
    return Vectorize([](double count, int64_t digits) { return FromEpoch(count, digits); },
                     can_fail);
  }
  return Vectorize(
      [unit = PowerOfTen(type.scale())](Int128 count, int64_t digits) {
        return FromEpoch(unit == 1 ? count : count / unit, digits);
      },
      can_fail);
}

std::optional<Type> FromEpochRule(Arguments& arguments) {
  if (arguments.size() == 1) arguments.push_back(Literal("3", Type(TypeId::kInt)));
  return Signature({Numeric, Integer}, Type::TimestampLtz(3))(arguments);
}

KernelPtr FromTextKernel(const Expr& call) {
  if (call.arguments.size() > 1) throw NotImplemented("TO_TIMESTAMP_LTZ with a pattern");
  return Vectorize([](std::string_view text) -> std::optional<int64_t> {
    int64_t micros = 0;
    if (!ParseTimestamp(text, 3, micros)) return std::nullopt;
    return micros;
  });
}

}  // namespace

void AddTemporal(Registry& registry) {
  AddClock(registry);
  registry.Add({"+", "datetime + interval", "A later time. A DATE moves by whole days.",
                ShiftEitherWayRule, ShiftKernel});
  registry.Add({"-", "datetime - interval", "An earlier time. A DATE moves by whole days.",
                ShiftRule, ShiftKernel});
  registry.Add({"-", "datetime - datetime", "The interval between them, in whole milliseconds.",
                DifferenceRule, DifferenceKernel});
  registry.Add({"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(number[, 0 or 3])",
                "The instant that many seconds or milliseconds after 1970, or NULL.", FromEpochRule,
                FromEpochKernel});
  registry.Add({"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(string)",
                "The instant that the text names, or NULL.",
                Signature({Text, Text, Text}, Type::TimestampLtz(3), 2), FromTextKernel});
}

}  // namespace weir::expr
