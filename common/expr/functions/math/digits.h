#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::expr {

// A number's magnitude in decimal digits, for rounding it as it is printed: 2.675 becomes 2.68,
// although the nearest double is below it. A digit's place is its power of ten.
class Digits {
 public:
  // The shortest digits that identify a finite value.
  explicit Digits(double value);
  // Requires a DECIMAL's text.
  explicit Digits(std::string_view text) { Read(text); }

  // The place of the first digit; 0 for zero.
  int64_t exponent() const { return count_ == 0 ? 0 : first_place_; }
  char At(int64_t place) const;

  // These keep the digit at `place` and those before it. A half is rounded up.
  void RoundAt(int64_t place);
  void TruncateAt(int64_t place);

  // The nearest double, or infinity.
  double ToDouble() const;

 private:
  void Read(std::string_view text);

  std::array<char, 40> digits_{};  // The first is not 0.
  int64_t count_ = 0;
  int64_t first_place_ = -1;
};

}  // namespace weir::expr
