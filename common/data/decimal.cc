#include "common/data/decimal.h"

#include <array>
#include <charconv>
#include <string>

#include "common/data/number_text.h"

namespace weir {

std::optional<Int128> Rescale(Int128 unscaled, int from_scale, int precision, int scale) {
  if (scale < from_scale) {
    unscaled = DivideRounded(unscaled, PowerOfTen(from_scale - scale));
  } else if (__builtin_mul_overflow(unscaled, PowerOfTen(scale - from_scale), &unscaled)) {
    return std::nullopt;
  }
  if (!FitsPrecision(unscaled, precision)) return std::nullopt;
  return unscaled;
}

double DecimalToDouble(Int128 unscaled, int scale) {
  // Dividing two exact doubles rounds once. Anything larger goes through text, which does too.
  constexpr Int128 kExactBelow = Int128{1} << 53;
  if (-kExactBelow < unscaled && unscaled < kExactBelow && scale <= Type::kMaxShortDecimalDigits) {
    return static_cast<double>(static_cast<int64_t>(unscaled)) /
           static_cast<double>(static_cast<int64_t>(PowerOfTen(scale)));
  }
  thread_local std::string text;
  text.clear();
  AppendDecimal(unscaled, scale, text);
  double value = 0;
  ParseDouble(text, value);
  return value;
}

std::optional<Int128> DoubleToDecimal(double value, int precision, int scale) {
  std::array<char, 32> text;
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  Int128 unscaled = 0;
  if (!ParseDecimal({text.data(), end}, precision, scale, unscaled)) return std::nullopt;
  return unscaled;
}

}  // namespace weir
