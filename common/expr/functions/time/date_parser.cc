#include "common/expr/functions/time/date_parser.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "common/data/number_text.h"

namespace weir::expr {
namespace {

using Kind = PatternPart::Kind;
using Parts = std::span<const PatternPart>;
using enum DateField;

constexpr size_t kMostDigits = 18;

// The numbers that have been read.
class Fields {
 public:
  bool Has(DateField field) const { return (present_ & BitOf(field)) != 0; }
  int64_t Get(DateField field, int64_t otherwise = 0) const {
    return Has(field) ? values_[static_cast<size_t>(field)] : otherwise;
  }

  // False if the field has another value already.
  bool Set(DateField field, int64_t value) {
    if (Has(field)) return Get(field) == value;
    present_ |= BitOf(field);
    values_[static_cast<size_t>(field)] = value;
    return true;
  }

  // Returns the value, as Get does.
  int64_t Remove(DateField field, int64_t otherwise = 0) {
    const int64_t value = Get(field, otherwise);
    present_ &= ~BitOf(field);
    return value;
  }

  bool Describe(WallTime time) const {
    for (uint32_t rest = present_; rest != 0; rest &= rest - 1) {
      const int index = std::countr_zero(rest);
      if (values_[index] != ValueOf(static_cast<DateField>(index), time)) return false;
    }
    return true;
  }

 private:
  static_assert(kDateFieldCount <= 32);
  static uint32_t BitOf(DateField field) { return uint32_t{1} << static_cast<int>(field); }

  uint32_t present_ = 0;
  std::array<int64_t, kDateFieldCount> values_{};
};

// Whether DateTimeFormatter wants exactly one digit for each letter.
bool HasFixedWidth(const PatternPart& part) {
  if (part.kind != Kind::kNumber) return part.IsDigits();
  if (part.field == kYear || part.field == kWeekYear) return part.count >= 4;
  if (part.field == kDayOfYear) return part.count == 3;
  return part.count == 2 && part.field != kModifiedJulianDay && part.field <= kSecond;
}

// Walks along a text and a pattern.
class Match {
 public:
  Match(std::string_view text, bool simple) : rest_(text), simple_(simple) {}

  bool AtEnd() const { return rest_.empty(); }
  Fields& fields() { return fields_; }
  std::string_view zone() const { return zone_; }

  bool Read(Parts parts) {
    while (!parts.empty()) {
      const size_t size = parts.front().kind == Kind::kBeginOptional ? SectionSize(parts) : 1;
      if (size > 1) {
        if (Match attempt = *this; attempt.Read(parts.subspan(1, size - 2))) *this = attempt;
      } else if (!ReadPart(parts.front(), parts.subspan(1))) {
        return false;
      }
      parts = parts.subspan(size);
    }
    return true;
  }

 private:
  // With both brackets.
  static size_t SectionSize(Parts parts) {
    size_t size = 0;
    int open = 0;
    do {
      const Kind kind = parts[size++].kind;
      open += kind == Kind::kBeginOptional ? 1 : kind == Kind::kEndOptional ? -1 : 0;
    } while (open > 0);
    return size;
  }

  template <typename Predicate>
  size_t CountWhile(Predicate matches, size_t from = 0) const {
    return std::find_if_not(rest_.begin() + from, rest_.end(), matches) - rest_.begin();
  }

  bool Skip(std::string_view prefix, bool any_case = false) {
    if (rest_.size() < prefix.size()) return false;
    for (size_t i = 0; i < prefix.size(); ++i) {
      if (rest_[i] == prefix[i]) continue;
      if (!any_case || absl::ascii_tolower(rest_[i]) != absl::ascii_tolower(prefix[i]))
        return false;
    }
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool ReadPart(const PatternPart& part, Parts following) {
    if (part.kind == Kind::kText) return Skip(part.text);
    size_t blanks = 0;
    if (simple_ || part.padded > 0) blanks = CountWhile(absl::ascii_isblank);
    rest_.remove_prefix(blanks);
    if (part.IsName()) return ReadName(part);
    if (!part.IsDigits()) return ReadZone();
    const size_t available = std::min(CountWhile(IsDigit), kMostDigits);
    const size_t width = simple_ ? LenientWidth(part, following, available)
                                 : StrictWidth(part, following, available);
    return width > 0 && width <= available && ReadNumber(part, width);
  }

  // The letters count only where nothing parts two numbers.
  static size_t LenientWidth(const PatternPart& part, Parts following, size_t available) {
    const bool abuts = !following.empty() && following.front().IsDigits();
    return abuts ? std::min(part.count, available) : available;
  }

  // A number of any width leaves digits for those of a fixed width that abut it.
  static size_t StrictWidth(const PatternPart& part, Parts following, size_t available) {
    if (HasFixedWidth(part)) return part.count;
    size_t reserved = 0;
    for (; !following.empty() && HasFixedWidth(following.front());
         following = following.subspan(1)) {
      reserved += following.front().count;
    }
    return std::max(part.count, available - std::min(reserved, available));
  }

  bool ReadNumber(const PatternPart& part, size_t width) {
    int64_t value = 0;
    for (const char digit : rest_.substr(0, width)) value = value * 10 + (digit - '0');
    rest_.remove_prefix(width);
    if (part.kind == Kind::kFraction) {
      value *= static_cast<int64_t>(PowerOfTen(9 - static_cast<int>(width)));
    }
    const bool is_year = part.field == kYear || part.field == kWeekYear;
    if (is_year && width == 2 && (simple_ ? part.count <= 2 : part.count == 2)) {
      // SimpleDateFormat's century moves with the clock, which would make a replay differ.
      value += simple_ && value >= 50 ? 1900 : 2000;
    }
    return fields_.Set(part.field, value);
  }

  bool ReadName(const PatternPart& part) {
    if (!simple_) return ReadName(part.field, part.kind);
    return ReadName(part.field, Kind::kFullName) || ReadName(part.field, Kind::kShortName);
  }

  bool ReadName(DateField field, Kind kind) {
    for (int64_t value = 1;; ++value) {
      const std::string_view name = NameOfValue(field, kind, value);
      if (name.empty()) return false;
      if (Skip(name, simple_)) return fields_.Set(field, value);
    }
  }

  // A name such as Z, CET or America/New_York; an offset; or both, as in GMT+8.
  bool ReadZone() {
    size_t size = CountWhile([](char c) { return absl::ascii_isalpha(c) || c == '/' || c == '_'; });
    if (size + 1 < rest_.size() && (rest_[size] == '+' || rest_[size] == '-') &&
        IsDigit(rest_[size + 1])) {
      size = CountWhile([](char c) { return IsDigit(c) || c == ':'; }, size + 1);
    }
    zone_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return size > 0;
  }

  std::string_view rest_;
  bool simple_;
  Fields fields_;
  std::string_view zone_;
};

// A field that is out of range gives some time, which the fields then do not describe.
int64_t Bounded(int64_t value) { return std::min<int64_t>(value, 10'000); }

int64_t ResolveDay(Fields& fields) {
  if (fields.Has(kModifiedJulianDay)) {
    return fields.Get(kModifiedJulianDay) - ValueOf(kModifiedJulianDay, {});
  }
  const bool by_week = fields.Has(kWeek) && !fields.Has(kDay) && !fields.Has(kDayOfYear);
  if (by_week) {
    const int64_t year = fields.Get(kWeekYear, fields.Remove(kYear, 1970));
    const int64_t weekday = fields.Get(kWeekday, fields.Get(kIsoWeekday) % 7 + 1);
    return StartOfWeek(FirstDayOf(Bounded(year))) + Bounded(fields.Get(kWeek) - 1) * 7 +
           Bounded(weekday) - 1;
  }
  // YYYY beside a month is a slip for yyyy.
  if (fields.Has(kWeekYear)) fields.Set(kYear, fields.Remove(kWeekYear));
  const int64_t year = Bounded(fields.Get(kYear, 1970));
  if (fields.Has(kDayOfYear)) return FirstDayOf(year) + fields.Get(kDayOfYear) - 1;
  // Without a whole date, these have nothing to agree with.
  if (!fields.Has(kYear) || !fields.Has(kDay)) {
    for (const DateField field : {kWeekday, kIsoWeekday, kWeek, kWeekOfMonth, kWeekdayInMonth}) {
      fields.Remove(field);
    }
  }
  const int64_t month = fields.Get(kMonth, fields.Get(kQuarter, 1) * 3 - 2);
  return FirstDayOf(year, Bounded(month)) + fields.Get(kDay, 1) - 1;
}

int64_t ResolveHour(Fields& fields, bool simple) {
  if (fields.Has(kHour) || fields.Has(kHour1To24)) {
    if (simple) fields.Remove(kHalfDay);
    return fields.Get(kHour, fields.Get(kHour1To24) % 24);
  }
  if (fields.Has(kHalfDay)) {
    // Java also takes 0 for twelve o'clock.
    if (fields.Get(kHour1To12) == 0) fields.Remove(kHour1To12);
    return (fields.Get(kHalfDay) - 1) * 12 + fields.Get(kHour0To11, fields.Get(kHour1To12) % 12);
  }
  // hh without AM or PM is a slip for HH, but to SimpleDateFormat 12 is midnight.
  const int64_t hour = fields.Remove(kHour1To12, fields.Remove(kHour0To11));
  return simple && hour == 12 ? 0 : hour;
}

int64_t ResolveNanos(Fields& fields, bool simple) {
  if (fields.Has(kNanoOfDay)) return fields.Get(kNanoOfDay);
  if (fields.Has(kMilliOfDay)) {
    return std::min(fields.Get(kMilliOfDay), kMillisPerDay + 1) * kNanosPerMilli;
  }
  // Only SimpleDateFormat has this field, and its callers want whole seconds.
  fields.Remove(kMilli);
  return Bounded(ResolveHour(fields, simple)) * kNanosPerHour +
         Bounded(fields.Get(kMinute)) * kNanosPerMinute +
         Bounded(fields.Get(kSecond)) * kNanosPerSecond + fields.Get(kNano);
}

}  // namespace

DateParser::DateParser(std::string_view pattern, Dialect dialect)
    : parts_(CompilePattern(pattern, dialect)), simple_(dialect == Dialect::kSimpleDateFormat) {}

std::optional<ParsedTime> DateParser::Parse(std::string_view text) const {
  Match match(text, simple_);
  if (parts_.empty() || !match.Read(parts_) || (!simple_ && !match.AtEnd())) return std::nullopt;
  Fields& fields = match.fields();
  // 24:00 is the end of the day.
  const bool ends_day = fields.Get(kHour) == 24;
  if (ends_day) fields.Remove(kHour);
  WallTime time = {ResolveDay(fields), ResolveNanos(fields, simple_)};
  if (simple_) fields.Remove(kWeekday);
  if (!IsDateInRange(time.day) || time.nanos >= kNanosPerDay || !fields.Describe(time)) {
    return std::nullopt;
  }
  if (ends_day && (time.nanos != 0 || !IsDateInRange(++time.day))) return std::nullopt;
  return ParsedTime{time, match.zone()};
}

}  // namespace weir::expr
