#pragma once

#include <optional>

#include "common/data/type.h"

// A decimal is an unscaled integer of at most 38 digits; its type holds the scale.
namespace weir {

// Rounds half away from zero. Requires a divisor other than zero, and no operand at its minimum.
template <typename Integer>
Integer DivideRounded(const Integer& dividend, const Integer& divisor) {
  const Integer quotient = dividend / divisor;
  Integer rest = dividend - quotient * divisor;
  if (rest < 0) rest = -rest;
  const Integer whole = divisor < 0 ? Integer(-divisor) : divisor;
  if (rest < whole - rest) return quotient;
  return (dividend < 0) == (divisor < 0) ? Integer(quotient + 1) : Integer(quotient - 1);
}

inline bool FitsPrecision(Int128 unscaled, int precision) {
  const Int128 limit = PowerOfTen(precision);
  return -limit < unscaled && unscaled < limit;
}

// The value as a DECIMAL(precision, scale), rounded; nothing if it does not fit.
std::optional<Int128> Rescale(Int128 unscaled, int from_scale, int precision, int scale);

// The nearest double.
double DecimalToDouble(Int128 unscaled, int scale);

// Rounds the shortest digits that identify `value`, so 2.675 becomes 2.68. Nothing if it does not
// fit or is not finite.
std::optional<Int128> DoubleToDecimal(double value, int precision, int scale);

}  // namespace weir
