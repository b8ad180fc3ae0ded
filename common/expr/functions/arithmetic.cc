// Arithmetic on integers, floats and intervals.

#include <cmath>
#include <functional>

#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using CheckedInteger = Checked<int64_t>;

CheckedInteger Add(int64_t left, int64_t right) {
  CheckedInteger sum;
  sum.fault = OverflowIf(__builtin_add_overflow(left, right, &sum.value));
  return sum;
}

CheckedInteger Subtract(int64_t left, int64_t right) {
  CheckedInteger difference;
  difference.fault = OverflowIf(__builtin_sub_overflow(left, right, &difference.value));
  return difference;
}

CheckedInteger Multiply(int64_t left, int64_t right) {
  CheckedInteger product;
  product.fault = OverflowIf(__builtin_mul_overflow(left, right, &product.value));
  return product;
}

// Dividing the lowest integer by -1 traps, so -1 never reaches the instruction.
CheckedInteger Divide(int64_t left, int64_t right) {
  if (right == 0) return {0, Fault::kDivisionByZero};
  return right == -1 ? Subtract(0, left) : CheckedInteger{left / right};
}

CheckedInteger Remainder(int64_t left, int64_t right) {
  if (right == 0) return {0, Fault::kDivisionByZero};
  return {right == -1 ? 0 : left % right};
}

IntegerRange RangeOfResult(const Expr& call) {
  return RangeOf(call.type.IsInteger() ? call.type.id() : TypeId::kBigInt);
}

CheckedInteger Within(IntegerRange range, CheckedInteger result) {
  if (result.value < range.min || result.value > range.max) result.fault = Fault::kOverflow;
  return result;
}

template <CheckedInteger (*kOperation)(int64_t, int64_t)>
KernelPtr IntegerKernel(const Expr& call) {
  const auto* right = ConstantOf<int64_t>(*call.arguments[1]);
  const bool divides = call.function == "/" || call.function == "%" || call.function == "MOD";
  return Vectorize([range = RangeOfResult(call)](
                       int64_t a, int64_t b) { return Within(range, kOperation(a, b)); },
                   !divides || right == nullptr || *right <= 0);
}

// A double has over twice the digits of a float, so rounding twice equals rounding once.
template <typename Operation>
KernelPtr FloatingKernel(const Expr& call) {
  return Vectorize([single = call.type.id() == TypeId::kFloat](double a, double b) -> double {
    const double result = Operation()(a, b);
    return single ? static_cast<float>(result) : result;
  });
}

template <CheckedInteger (*kOperation)(int64_t, int64_t), typename Operation>
KernelPtr ArithmeticKernel(const Expr& call) {
  if (call.type.IsFloating()) return FloatingKernel<Operation>(call);
  if (!call.arguments[1]->type.IsFloating()) return IntegerKernel<kOperation>(call);
  return Vectorize([](int64_t interval, double factor) -> CheckedInteger {
    if (std::is_same_v<Operation, std::divides<>> && factor == 0) {
      return {0, Fault::kDivisionByZero};
    }
    const double result = std::round(Operation()(static_cast<double>(interval), factor));
    if (!(std::abs(result) < 0x1p63)) return {0, Fault::kOverflow};
    return {static_cast<int64_t>(result)};
  });
}

KernelPtr NegationKernel(const Expr& call) {
  if (call.type.IsFloating()) return Vectorize([](double value) { return -value; });
  if (call.type.id() == TypeId::kDecimal) return Vectorize([](Int128 value) { return -value; });
  return Vectorize(
      [range = RangeOfResult(call)](int64_t value) { return Within(range, Subtract(0, value)); });
}

// Leaves exact arithmetic with a DECIMAL to its own family. Integers share a layout, so mixing them
// needs no cast.
std::optional<Type> NumbersRule(Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  TypeBareNulls(arguments[0], arguments[1]);
  const auto common = CommonType(arguments[0]->type, arguments[1]->type);
  if (common && common->IsInteger()) return common;
  return common && common->IsFloating() ? Unify(arguments) : std::nullopt;
}

std::optional<Type> IntervalsRule(Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const auto common = CommonType(arguments[0]->type, arguments[1]->type);
  return common && IsInterval(*common) ? Unify(arguments) : std::nullopt;
}

std::optional<Type> ScaledIntervalRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsInterval(arguments[0]->type) || !Numeric(arguments[1])) {
    return std::nullopt;
  }
  if (!arguments[1]->type.IsInteger()) arguments[1] = Coerce(arguments[1], Type(TypeId::kDouble));
  return arguments[0]->type;
}

std::optional<Type> IntervalProductRule(Arguments& arguments) {
  if (arguments.size() == 2 && IsInterval(arguments[1]->type))
    std::swap(arguments[0], arguments[1]);
  return ScaledIntervalRule(arguments);
}

// The result is smaller than the divisor, and has its type.
std::optional<Type> RemainderRule(Arguments& arguments) {
  if (arguments.size() != 2 || !Integer(arguments[0]) || !Integer(arguments[1]))
    return std::nullopt;
  return arguments[1]->type;
}

std::optional<Type> SignRule(Arguments& arguments) {
  if (arguments.size() != 1 || !(IsInterval(arguments[0]->type) || Numeric(arguments[0]))) {
    return std::nullopt;
  }
  return arguments[0]->type;
}

}  // namespace

void AddArithmetic(Registry& registry) {
  constexpr auto kSum = ArithmeticKernel<Add, std::plus<>>;
  constexpr auto kDifference = ArithmeticKernel<Subtract, std::minus<>>;
  constexpr auto kProduct = ArithmeticKernel<Multiply, std::multiplies<>>;
  constexpr auto kQuotient = ArithmeticKernel<Divide, std::divides<>>;

  registry.Add({"+", "number + number", "The sum.", NumbersRule, kSum});
  registry.Add({"-", "number - number", "The difference.", NumbersRule, kDifference});
  registry.Add({"*", "number * number", "The product.", NumbersRule, kProduct});
  registry.Add({"/", "number / number", "The quotient; of integers, truncated toward zero.",
                NumbersRule, kQuotient});
  registry.Add({"%", "integer % integer", "The remainder, with the sign of the dividend.",
                RemainderRule, IntegerKernel<Remainder>});
  registry.Add(
      {"MOD", "MOD(integer, integer)", "The same as %.", RemainderRule, IntegerKernel<Remainder>});

  registry.Add({"+", "interval + interval", "The sum.", IntervalsRule, kSum});
  registry.Add({"-", "interval - interval", "The difference.", IntervalsRule, kDifference});
  registry.Add({"*", "interval * number", "A multiple.", IntervalProductRule, kProduct});
  registry.Add({"/", "interval / number", "A part.", ScaledIntervalRule, kQuotient});

  registry.Add({"-", "-number", "The negated number or interval.", SignRule, NegationKernel});
  registry.Add(
      {.name = "+",
       .usage = "+number",
       .description = "The number or interval itself.",
       .expand = [](Arguments arguments) { return SignRule(arguments) ? arguments[0] : nullptr; }});
}

}  // namespace weir::expr
