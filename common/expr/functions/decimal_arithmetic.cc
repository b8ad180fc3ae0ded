// Arithmetic on exact numbers of which at least one is a DECIMAL. An integer is read as it is, at
// scale 0. Each operation tries 128 bits first.

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "common/data/decimal.h"
#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using Wide = boost::multiprecision::int512_t;
using CheckedDecimal = Checked<Int128>;

constexpr int kMostDigits = Type::kMaxDecimalDigits;
constexpr int kLeastScaleKept = 6;

struct Digits {
  int whole = 0;
  int scale = 0;
};

Digits DigitsOf(const Type& type) {
  return {AsDecimal(type).precision() - type.scale(), type.scale()};
}

Digits SumDigits(Digits a, Digits b) {
  return {std::max(a.whole, b.whole) + 1, std::max(a.scale, b.scale)};
}

Digits ProductDigits(Digits a, Digits b) { return {a.whole + b.whole + 1, a.scale + b.scale}; }

Digits QuotientDigits(Digits a, Digits b) {
  return {a.whole + b.scale, std::max(kLeastScaleKept, a.scale + b.whole + b.scale + 1)};
}

Digits RemainderDigits(Digits a, Digits b) {
  return {std::min(a.whole, b.whole), std::max(a.scale, b.scale)};
}

// Beyond 38 digits, the scale gives way.
Type DecimalWith(Digits digits) {
  const int precision = digits.whole + digits.scale;
  if (precision <= kMostDigits) return Type::Decimal(precision, digits.scale);
  return Type::Decimal(
      kMostDigits, std::max(kMostDigits - digits.whole, std::min(digits.scale, kLeastScaleKept)));
}

template <Digits (*kDigits)(Digits, Digits)>
std::optional<Type> DecimalRule(Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  TypeBareNulls(arguments[0], arguments[1]);
  const Type& left = arguments[0]->type;
  const Type& right = arguments[1]->type;
  if (!IsExact(left) || !IsExact(right)) return std::nullopt;
  return DecimalWith(kDigits(DigitsOf(left), DigitsOf(right)));
}

// As for integers, a remainder of whole numbers has the divisor's type.
std::optional<Type> RemainderRule(Arguments& arguments) {
  const auto type = DecimalRule<RemainderDigits>(arguments);
  return type && type->scale() == 0 ? arguments[1]->type : type;
}

// The types of one call.
struct Shape {
  explicit Shape(const Expr& call)
      : left(DigitsOf(call.arguments[0]->type)),
        right(DigitsOf(call.arguments[1]->type)),
        result(DigitsOf(call.type)),
        common_scale(std::max(left.scale, right.scale)) {}

  int precision() const { return result.whole + result.scale; }

  // Whether the result needs neither rounding nor a check.
  bool Holds(Digits exact) const {
    return exact.scale == result.scale && exact.whole <= result.whole;
  }

  Digits left;
  Digits right;
  Digits result;
  int common_scale;
};

bool ShiftOverflows(Int128 value, int digits, Int128& shifted) {
  return digits > kMostDigits || __builtin_mul_overflow(value, PowerOfTen(digits), &shifted);
}

Wide Shifted(Int128 value, int digits) {
  Wide shifted = value;
  for (; digits > 0; digits -= kMostDigits)
    shifted *= Wide(PowerOfTen(std::min(digits, kMostDigits)));
  return shifted;
}

CheckedDecimal Fit(Int128 value, int scale, const Shape& shape) {
  const auto fitted = Rescale(value, scale, shape.precision(), shape.result.scale);
  return {fitted.value_or(0), OverflowIf(!fitted)};
}

CheckedDecimal FitQuotient(const Wide& dividend, const Wide& divisor, const Shape& shape) {
  const Wide quotient = DivideRounded(dividend, divisor);
  if (abs(quotient) >= Wide(PowerOfTen(shape.precision()))) return {0, Fault::kOverflow};
  return {static_cast<Int128>(quotient)};
}

CheckedDecimal FitWide(const Wide& value, int scale, const Shape& shape) {
  return FitQuotient(value, Shifted(1, scale - shape.result.scale), shape);
}

CheckedDecimal Sum(Int128 a, Int128 b, const Shape& shape) {
  const int scale = shape.common_scale;
  const int a_shift = scale - shape.left.scale;
  const int b_shift = scale - shape.right.scale;
  Int128 x = 0;
  Int128 y = 0;
  if (ShiftOverflows(a, a_shift, x) || ShiftOverflows(b, b_shift, y) ||
      __builtin_add_overflow(x, y, &x)) {
    return FitWide(Shifted(a, a_shift) + Shifted(b, b_shift), scale, shape);
  }
  return Fit(x, scale, shape);
}

CheckedDecimal Product(Int128 a, Int128 b, const Shape& shape) {
  const int scale = shape.left.scale + shape.right.scale;
  Int128 product = 0;
  if (scale - shape.result.scale > kMostDigits || __builtin_mul_overflow(a, b, &product)) {
    return FitWide(Wide(a) * Wide(b), scale, shape);
  }
  return Fit(product, scale, shape);
}

CheckedDecimal Quotient(Int128 a, Int128 b, const Shape& shape) {
  if (b == 0) return {0, Fault::kDivisionByZero};
  const int shift = shape.result.scale - shape.left.scale + shape.right.scale;
  Int128 dividend = 0;
  if (ShiftOverflows(a, shift, dividend)) return FitQuotient(Shifted(a, shift), Wide(b), shape);
  const Int128 quotient = DivideRounded(dividend, b);
  return {quotient, OverflowIf(!FitsPrecision(quotient, shape.precision()))};
}

// It is smaller than both operands, so it always fits.
CheckedDecimal Remainder(Int128 a, Int128 b, const Shape& shape) {
  if (b == 0) return {0, Fault::kDivisionByZero};
  const int a_shift = shape.common_scale - shape.left.scale;
  const int b_shift = shape.common_scale - shape.right.scale;
  Int128 x = 0;
  Int128 y = 0;
  if (ShiftOverflows(a, a_shift, x) || ShiftOverflows(b, b_shift, y)) {
    return {static_cast<Int128>(Shifted(a, a_shift) % Shifted(b, b_shift))};
  }
  return {x % y};
}

KernelPtr SumKernel(const Expr& call) {
  const Shape shape(call);
  const int sign = call.function == "-" ? -1 : 1;
  if (!shape.Holds(SumDigits(shape.left, shape.right))) {
    return Vectorize([shape, sign](Int128 a, Int128 b) { return Sum(a, sign * b, shape); });
  }
  const Int128 a_factor = PowerOfTen(shape.common_scale - shape.left.scale);
  const Int128 b_factor = sign * PowerOfTen(shape.common_scale - shape.right.scale);
  return Vectorize([=](Int128 a, Int128 b) { return a * a_factor + b * b_factor; });
}

KernelPtr ProductKernel(const Expr& call) {
  const Shape shape(call);
  Digits exact = ProductDigits(shape.left, shape.right);
  --exact.whole;  // The type has a digit to spare.
  if (shape.Holds(exact)) return Vectorize([](Int128 a, Int128 b) { return a * b; });
  return Vectorize([shape](Int128 a, Int128 b) { return Product(a, b, shape); });
}

template <CheckedDecimal (*kOperation)(Int128, Int128, const Shape&)>
KernelPtr DivisionKernel(const Expr& call) {
  return Vectorize([shape = Shape(call)](Int128 a, Int128 b) { return kOperation(a, b, shape); });
}

}  // namespace

void AddDecimalArithmetic(Registry& registry) {
  registry.Add({"+", "decimal + decimal", "The sum.", DecimalRule<SumDigits>, SumKernel});
  registry.Add({"-", "decimal - decimal", "The difference.", DecimalRule<SumDigits>, SumKernel});
  registry.Add(
      {"*", "decimal * decimal", "The product.", DecimalRule<ProductDigits>, ProductKernel});
  registry.Add({"/", "decimal / decimal", "The quotient, rounded half away from zero.",
                DecimalRule<QuotientDigits>, DivisionKernel<Quotient>});
  registry.Add({"%", "decimal % decimal", "The remainder, with the sign of the dividend.",
                RemainderRule, DivisionKernel<Remainder>});
  registry.Add(
      {"MOD", "MOD(decimal, decimal)", "The same as %.", RemainderRule, DivisionKernel<Remainder>});
}

}  // namespace weir::expr
