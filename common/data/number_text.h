#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/data/type.h"

// Each Parse function ignores blanks around the text. It returns false, and leaves `value` alone,
// if the text is no such value or does not fit.
namespace weir {

inline bool IsDigit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

inline std::string_view TrimBlanks(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// true, t, yes, y or 1; false, f, no, n or 0; in any letter case.
bool ParseBoolean(std::string_view text, bool& value);
bool ParseInteger(std::string_view text, IntegerRange range, int64_t& value);
// These also read NaN and Infinity. A FLOAT is rounded to single precision.
bool ParseDouble(std::string_view text, double& value);
bool ParseFloat(std::string_view text, double& value);
// Takes an exponent too, and rounds half away from zero to `scale`. `value` is unscaled.
bool ParseDecimal(std::string_view text, int precision, int scale, Int128& value);

void AppendInteger(int64_t value, std::string& out);
// Pads with zeros on the left.
void AppendPadded(uint64_t value, int width, std::string& out);
// As Java prints them: "1.0", "1.0E7", "NaN", "-Infinity".
void AppendDouble(double value, std::string& out);
void AppendFloat(float value, std::string& out);
// With exactly `scale` decimals.
void AppendDecimal(Int128 unscaled, int scale, std::string& out);

}  // namespace weir
