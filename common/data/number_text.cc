#include "common/data/number_text.h"

#include <absl/strings/match.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/data/decimal.h"

namespace weir {
namespace {

constexpr size_t kSafeDigits = 18;  // Any number of this many digits fits an int64_t.

// Removes a leading sign, and returns whether it was a minus.
bool ConsumeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view ConsumeDigits(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && IsDigit(text[size])) ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

bool ParseMagnitude(std::string_view digits, uint64_t& magnitude) {
  if (digits.size() > kSafeDigits) {
    const char* end = digits.data() + digits.size();
    const auto result = std::from_chars(digits.data(), end, magnitude);
    return result.ec == std::errc() && result.ptr == end;
  }
  uint64_t sum = 0;
  for (const char c : digits) {
    if (!IsDigit(c)) return false;
    sum = sum * 10 + (c - '0');
  }
  magnitude = sum;
  return !digits.empty();
}

template <typename Real>
bool ParseReal(std::string_view text, double& value) {
  text = TrimBlanks(text);
  const bool negative = ConsumeSign(text);
  if (text.empty() || text.front() == '-' || text.front() == '+') return false;
  const char* end = text.data() + text.size();
  Real parsed = 0;
  const auto result = fast_float::from_chars(text.data(), end, parsed);
  // Beyond the type's range, the result is zero or infinity, as in Java.
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return false;
  value = negative ? -parsed : parsed;
  return true;
}

// The digits of "12.50e3", without a sign.
struct DecimalParts {
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

bool Split(std::string_view text, DecimalParts& parts) {
  parts.whole = ConsumeDigits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    parts.fraction = ConsumeDigits(text);
  }
  if (parts.whole.empty() && parts.fraction.empty()) return false;
  if (text.empty()) return true;
  if (text.front() != 'e' && text.front() != 'E') return false;
  text.remove_prefix(1);
  return TrimBlanks(text) == text && ParseInteger(text, RangeOf(TypeId::kInt), parts.exponent);
}

// Returns false beyond 38 digits.
bool RoundToScale(const DecimalParts& parts, int scale, Int128& value) {
  const int64_t whole = std::ssize(parts.whole);
  const int64_t written = whole + std::ssize(parts.fraction);
  const int64_t kept = whole + parts.exponent + scale;
  const auto digit = [&](int64_t i) {
    return (i < whole ? parts.whole[i] : parts.fraction[i - whole]) - '0';
  };
  const Int128 full = PowerOfTen(Type::kMaxDecimalDigits - 1);
  for (int64_t i = 0; i < kept && (i < written || value != 0); ++i) {
    if (value >= full) return false;
    value = value * 10 + (i < written ? digit(i) : 0);
  }
  if (kept >= 0 && kept < written && digit(kept) >= 5) ++value;
  return true;
}

// Java switches to an exponent outside [0.001, 10000000), and always prints a decimal.
void AppendJavaLayout(std::string_view digits, int exponent, std::string& out) {
  const bool scientific = exponent < -3 || exponent >= 7;
  if (!scientific && exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(digits);
    return;
  }
  const size_t whole = scientific ? 1 : exponent + 1;
  out.append(digits.substr(0, whole));
  if (digits.size() > whole) {
    out.append(".").append(digits.substr(whole));
  } else {
    out.append(whole - digits.size(), '0').append(".0");
  }
  if (scientific) AppendInteger(exponent, out += 'E');
}

template <typename Real>
void AppendReal(Real value, std::string& out) {
  if (std::signbit(value) && !std::isnan(value)) out += '-';
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : "Infinity";
    return;
  }
  std::array<char, 32> buffer;
  char* begin = buffer.data();
  char* end =
      std::to_chars(begin, begin + buffer.size(), std::abs(value), std::chars_format::scientific)
          .ptr;
  char* mark = std::find(begin, end, 'e');
  int64_t exponent = 0;
  ParseInteger({mark + 1, end}, RangeOf(TypeId::kInt), exponent);
  AppendJavaLayout({begin, std::remove(begin, mark, '.')}, static_cast<int>(exponent), out);
}

}  // namespace

bool ParseBoolean(std::string_view text, bool& value) {
  static constexpr std::array<std::string_view, 10> kTrueThenFalse = {
      "true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"};
  text = TrimBlanks(text);
  for (size_t i = 0; i < kTrueThenFalse.size(); ++i) {
    const std::string_view word = kTrueThenFalse[i];
    if (word.size() == text.size() &&
        absl::EqualsIgnoreCase({word.data(), word.size()}, {text.data(), text.size()})) {
      value = i % 2 == 0;
      return true;
    }
  }
  return false;
}

bool ParseInteger(std::string_view text, IntegerRange range, int64_t& value) {
  text = TrimBlanks(text);
  const bool negative = ConsumeSign(text);
  uint64_t magnitude = 0;
  if (!ParseMagnitude(text, magnitude)) return false;
  const Int128 parsed = negative ? -Int128{magnitude} : Int128{magnitude};
  if (parsed < range.min || parsed > range.max) return false;
  value = static_cast<int64_t>(parsed);
  return true;
}

bool ParseDouble(std::string_view text, double& value) { return ParseReal<double>(text, value); }

bool ParseFloat(std::string_view text, double& value) { return ParseReal<float>(text, value); }

bool ParseDecimal(std::string_view text, int precision, int scale, Int128& value) {
  text = TrimBlanks(text);
  const bool negative = ConsumeSign(text);
  DecimalParts parts;
  Int128 magnitude = 0;
  if (!Split(text, parts) || !RoundToScale(parts, scale, magnitude)) return false;
  if (!FitsPrecision(magnitude, precision)) return false;
  value = negative ? -magnitude : magnitude;
  return true;
}

void AppendInteger(int64_t value, std::string& out) {
  std::array<char, 20> buffer;
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  out.append(buffer.data(), end - buffer.data());
}

void AppendPadded(uint64_t value, int width, std::string& out) {
  std::array<char, 20> buffer;
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  const auto size = end - buffer.data();
  if (size < width) out.append(width - size, '0');
  out.append(buffer.data(), size);
}

void AppendDouble(double value, std::string& out) { AppendReal(value, out); }

void AppendFloat(float value, std::string& out) { AppendReal(value, out); }

void AppendDecimal(Int128 unscaled, int scale, std::string& out) {
  constexpr int kChunkDigits = 19;
  constexpr uint64_t kChunk = 10'000'000'000'000'000'000U;
  if (unscaled < 0) out += '-';
  const UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : unscaled;
  const int width = scale + 1;
  if (magnitude < kChunk) {
    AppendPadded(static_cast<uint64_t>(magnitude), width, out);
  } else {
    AppendPadded(static_cast<uint64_t>(magnitude / kChunk), width - kChunkDigits, out);
    AppendPadded(static_cast<uint64_t>(magnitude % kChunk), kChunkDigits, out);
  }
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

}  // namespace weir
