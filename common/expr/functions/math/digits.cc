#include "common/expr/functions/math/digits.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "common/data/number_text.h"

namespace weir::expr {

Digits::Digits(double value) {
  std::array<char, 32> buffer;
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  const size_t e = text.find('e');
  Read(text.substr(0, e));
  ParseInteger(text.substr(e + 1), RangeOf(TypeId::kInt), first_place_);
}

void Digits::Read(std::string_view text) {
  bool after_point = false;
  for (const char c : text) {
    after_point |= c == '.';
    if (!IsDigit(c)) continue;
    if (count_ > 0 || c != '0') digits_[count_++] = c;
    if (count_ > 0 && !after_point) ++first_place_;
    if (count_ == 0 && after_point) --first_place_;
  }
}

char Digits::At(int64_t place) const {
  const int64_t index = first_place_ - place;
  return index >= 0 && index < count_ ? digits_[index] : '0';
}

void Digits::TruncateAt(int64_t place) {
  count_ = std::clamp<int64_t>(first_place_ - place + 1, 0, count_);
}

void Digits::RoundAt(int64_t place) {
  const bool up = At(place - 1) >= '5';
  TruncateAt(place);
  if (!up) return;
  while (count_ > 0 && digits_[count_ - 1] == '9') --count_;
  if (count_ > 0) {
    ++digits_[count_ - 1];
  } else {
    digits_[count_++] = '1';
    ++first_place_;
  }
}

double Digits::ToDouble() const {
  if (count_ == 0) return 0;
  std::array<char, 64> text;
  char* end = std::copy_n(digits_.begin(), count_, text.begin());
  *end++ = 'e';
  end = std::to_chars(end, text.end(), first_place_ - count_ + 1).ptr;
  double value = std::numeric_limits<double>::infinity();
  ParseDouble({text.data(), end}, value);
  return value;
}

}  // namespace weir::expr
