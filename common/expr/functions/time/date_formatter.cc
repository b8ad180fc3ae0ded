#include "common/expr/functions/time/date_formatter.h"

#include "common/data/number_text.h"

namespace weir::expr {

using Kind = PatternPart::Kind;

DateFormatter::DateFormatter(std::string_view pattern, Dialect dialect)
    : parts_(CompilePattern(pattern, dialect)), simple_(dialect == Dialect::kSimpleDateFormat) {
  for (const PatternPart& part : parts_) {
    if (part.kind == Kind::kZone && (part.letter != 'z' || part.count > 3)) {
      throw NotImplemented("writing a zone as {}", std::string(part.count, part.letter));
    }
    if (part.kind == Kind::kZone || part.kind == Kind::kOffset) {
      shows_zone_ = true;
      step_ = 1;
    }
    if (part.IsDigits() || part.IsName()) step_ = std::min(step_, StepOf(part.field));
  }
}

std::string_view DateFormatter::Format(Int128 value, WallClock& clock) {
  const WallTime time = clock.Read(value);
  text_.clear();
  for (const PatternPart& part : parts_) {
    const size_t start = text_.size();
    if (part.IsDigits() || part.IsName()) {
      AppendField(part, time);
    } else if (part.kind == Kind::kOffset) {
      AppendOffset(part, clock.zone().OffsetAt(clock.InstantOf(value)));
    } else if (part.kind == Kind::kZone) {
      text_ += clock.zone().AbbreviationAt(clock.InstantOf(value));
    } else {
      for (const char c : part.text) text_ += c;
    }
    const size_t width = text_.size() - start;
    if (width < part.padded) text_.insert(start, part.padded - width, ' ');
  }
  return text_;
}

void DateFormatter::AppendField(const PatternPart& part, WallTime time) {
  int64_t value = ValueOf(part.field, time);
  const auto digits = static_cast<int>(part.count);
  if (part.IsName()) {
    text_ += NameOfValue(part.field, part.kind, value);
    return;
  }
  if (part.kind == Kind::kTwoDigitYear) value %= 100;
  if (part.kind == Kind::kFraction) value /= static_cast<int64_t>(PowerOfTen(9 - digits));
  if (value < 0) text_ += '-';
  value = std::abs(value);
  if (digits != 2 || value > 99) return AppendPadded(value, digits, text_);
  text_ += static_cast<char>('0' + value / 10);
  text_ += static_cast<char>('0' + value % 10);
}

// X is +01, XX +0100 and XXX +01:00, or Z for UTC; x is the same without Z; Z is +0100.
void DateFormatter::AppendOffset(const PatternPart& part, Duration offset) {
  const bool is_long_z = part.letter == 'Z' && !simple_ && part.count >= 4;
  const bool is_gmt = is_long_z && part.count == 4;
  if (is_gmt) text_ += "GMT";
  if (offset == Duration(0) && (part.letter == 'X' || is_long_z)) {
    if (!is_gmt) text_ += 'Z';
    return;
  }
  const size_t form = part.letter != 'Z' ? part.count : is_long_z ? 5 : 2;
  const std::string_view separator = form == 3 || form == 5 ? ":" : "";
  const int64_t seconds = std::abs(offset.count()) / 1000;
  const int64_t minutes = seconds / 60 % 60;
  AppendPadded(seconds / 3600, 2, text_ += offset.count() < 0 ? '-' : '+');
  if (form > 1 || (minutes != 0 && !simple_)) AppendPadded(minutes, 2, text_ += separator);
  if (form > 3 && seconds % 60 != 0) AppendPadded(seconds % 60, 2, text_ += separator);
}

}  // namespace weir::expr
