#include "common/expr/functions/time/date_pattern.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>

#include "common/base/text.h"

namespace weir::expr {
namespace {

using Kind = PatternPart::Kind;
using enum DateField;

struct Letter {
  char letter;
  DateField field;
  size_t longest_run;  // For DateTimeFormatter; SimpleDateFormat takes any.
  Kind kind = Kind::kNumber;
  size_t named_from = 0;  // The run from which on it is a name, if any.
};

constexpr Letter kSharedLetters[] = {
    {'G', kEra, 5, Kind::kShortName, 1},
    {'y', kYear, 19},
    {'Y', kWeekYear, 19},
    {'M', kMonth, 5, Kind::kNumber, 3},
    {'L', kMonth, 5, Kind::kNumber, 3},
    {'w', kWeek, 2},
    {'W', kWeekOfMonth, 1},
    {'D', kDayOfYear, 3},
    {'d', kDay, 2},
    {'F', kWeekdayInMonth, 1},
    {'E', kWeekday, 5, Kind::kShortName, 1},
    {'a', kHalfDay, 1, Kind::kShortName},
    {'H', kHour, 2},
    {'k', kHour1To24, 2},
    {'K', kHour0To11, 2},
    {'h', kHour1To12, 2},
    {'m', kMinute, 2},
    {'s', kSecond, 2},
    {'X', {}, 5, Kind::kOffset},
    {'Z', {}, 5, Kind::kOffset},
    {'z', {}, 4, Kind::kZone},
};

constexpr Letter kFormatterLetters[] = {
    {'u', kYear, 19},
    {'Q', kQuarter, 5, Kind::kNumber, 3},
    {'q', kQuarter, 5, Kind::kNumber, 3},
    {'e', kWeekday, 5, Kind::kNumber, 3},
    {'c', kWeekday, 5, Kind::kNumber, 3},
    {'g', kModifiedJulianDay, 19},
    {'S', kNano, 9, Kind::kFraction},
    {'n', kNano, 19},
    {'A', kMilliOfDay, 19},
    {'N', kNanoOfDay, 19},
    {'x', {}, 5, Kind::kOffset},
    {'O', {}, 4, Kind::kZone},
    {'V', {}, 2, Kind::kZone},
    {'v', {}, 4, Kind::kZone},
};

constexpr Letter kSimpleLetters[] = {{'u', kIsoWeekday, 0}, {'S', kMilli, 0}};

const Letter* FindIn(std::span<const Letter> letters, char letter) {
  const auto found = std::ranges::find(letters, letter, &Letter::letter);
  return found == letters.end() ? nullptr : &*found;
}

class PatternCompiler {
 public:
  PatternCompiler(std::string_view pattern, Dialect dialect)
      : pattern_(pattern), rest_(pattern), simple_(dialect == Dialect::kSimpleDateFormat) {}

  std::vector<PatternPart> Compile() {
    if (pattern_.size() > kMostBytes) throw Mistake("it is longer than 1000 bytes");
    while (!rest_.empty()) {
      if (absl::ascii_isalpha(rest_.front())) {
        AddLetters();
      } else if (Skip("''")) {
        AddText('\'');
      } else if (Skip("'")) {
        AddQuoted();
      } else {
        AddSymbol(Take());
      }
    }
    for (; open_ > 0; --open_) parts_.push_back({Kind::kEndOptional});
    return std::move(parts_);
  }

 private:
  static constexpr size_t kMostBytes = 1000;

  Error Mistake(std::string_view reason) const {
    return Invalid("{} is no date pattern: {}", Quoted(pattern_), reason);
  }

  bool Skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  size_t TakeRunOf(char letter) {
    const size_t count = std::min(rest_.find_first_not_of(letter), rest_.size());
    rest_.remove_prefix(count);
    return count;
  }

  void AddText(char c) {
    if (parts_.empty() || parts_.back().kind != Kind::kText) parts_.emplace_back();
    parts_.back().text += c;
  }

  void AddQuoted() {
    while (!rest_.empty()) {
      if (Skip("''")) {
        AddText('\'');
      } else if (Skip("'")) {
        return;
      } else {
        AddText(Take());
      }
    }
    throw Mistake("a quote is not closed");
  }

  void AddSymbol(char c) {
    if (simple_ || std::string_view("[]{}#").find(c) == std::string_view::npos) return AddText(c);
    if (c != '[' && (c != ']' || open_ == 0)) throw Mistake(fmt::format("put {} in quotes", c));
    open_ += c == '[' ? 1 : -1;
    parts_.push_back({c == '[' ? Kind::kBeginOptional : Kind::kEndOptional});
  }

  void AddLetters() {
    const size_t padded = simple_ ? 0 : TakeRunOf('p');
    if (rest_.empty() || !absl::ascii_isalpha(rest_.front())) throw Mistake("p pads nothing");
    const char c = rest_.front();
    const Letter& letter = Find(c);
    const size_t count = TakeRunOf(c);
    if (simple_ ? c == 'X' && count > 3 : count > letter.longest_run) {
      throw Mistake(fmt::format("it has too many {} in a row", c));
    }
    parts_.push_back({KindOf(letter, count), letter.field, c, count, padded});
  }

  const Letter& Find(char c) const {
    const Letter* letter = FindIn(kSharedLetters, c);
    if (letter == nullptr) {
      letter = simple_ ? FindIn(kSimpleLetters, c) : FindIn(kFormatterLetters, c);
    }
    if (letter != nullptr) return *letter;
    if (c == 'B' && !simple_) throw NotImplemented("the letter B in a date pattern");
    throw Mistake(fmt::format("the letter {} means nothing; put literal text in quotes", c));
  }

  Kind KindOf(const Letter& letter, size_t count) const {
    if (count == 2 && (letter.field == kYear || letter.field == kWeekYear)) {
      return Kind::kTwoDigitYear;
    }
    if (letter.named_from == 0 || count < letter.named_from) return letter.kind;
    if (count < 4 || (simple_ && letter.field == kEra)) return Kind::kShortName;
    return count == 4 || simple_ ? Kind::kFullName : Kind::kInitial;
  }

  std::string_view pattern_;
  std::string_view rest_;
  bool simple_;
  int open_ = 0;
  std::vector<PatternPart> parts_;
};

constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
constexpr std::string_view kWeekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                          "Thursday", "Friday", "Saturday"};
constexpr std::string_view kQuarters[] = {"1st quarter", "2nd quarter", "3rd quarter",
                                          "4th quarter"};
constexpr std::string_view kShortQuarters[] = {"Q1", "Q2", "Q3", "Q4"};
constexpr std::string_view kEras[] = {"Before Christ", "Anno Domini"};
constexpr std::string_view kShortEras[] = {"BC", "AD"};
constexpr std::string_view kHalfDays[] = {"AM", "PM"};

std::span<const std::string_view> NamesOf(DateField field, bool is_short) {
  if (field == kMonth) return kMonths;
  if (field == kWeekday) return kWeekdays;
  if (field == kQuarter) return is_short ? kShortQuarters : kQuarters;
  if (field == kEra) return is_short ? kShortEras : kEras;
  return kHalfDays;
}

}  // namespace

std::vector<PatternPart> CompilePattern(std::string_view pattern, Dialect dialect) {
  return PatternCompiler(pattern, dialect).Compile();
}

std::string_view NameOfValue(DateField field, Kind kind, int64_t value) {
  const auto names = NamesOf(field, kind == Kind::kShortName);
  if (value > std::ssize(names)) return {};
  if (kind == Kind::kFullName) return names[value - 1];
  return names[value - 1].substr(0, kind == Kind::kShortName ? 3 : 1);
}

}  // namespace weir::expr
