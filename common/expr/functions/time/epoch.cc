// From a count of seconds or milliseconds to an instant.

#include "common/expr/functions/time/temporal.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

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

}  // namespace

void AddEpochConversion(Registry& registry) {
  registry.Add({"TO_TIMESTAMP_LTZ", "TO_TIMESTAMP_LTZ(number[, 0 or 3])",
                "The instant that many seconds or milliseconds after 1970, or NULL.", FromEpochRule,
                FromEpochKernel});
}

}  // namespace weir::expr
