#include <absl/strings/ascii.h>

#include <algorithm>
#include <limits>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/data/number_text.h"
#include "common/expr/functions/json/path.h"
#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

using std::string_view;
using Step = JsonStep::Kind;
using Test = JsonCondition::Kind;

constexpr int kMostLevels = 32;

JsonCondition Not(JsonCondition condition) {
  return {.kind = Test::kNot, .parts = {std::move(condition)}};
}

class PathParser {
 public:
  explicit PathParser(string_view text) : written_(text), rest_(TrimBlanks(text)) {}

  // Returns whether the path is lax.
  bool ReadMode() {
    for (const string_view mode : {"lax", "strict"}) {
      if (rest_.size() > mode.size() && absl::ascii_isspace(rest_[mode.size()]) &&
          std::ranges::equal(rest_.substr(0, mode.size()), mode, {}, absl::ascii_tolower)) {
        rest_ = TrimBlanks(rest_.substr(mode.size()));
        return mode == "lax";
      }
    }
    return false;
  }

  JsonSteps ReadWhole() {
    JsonSteps steps;
    if (!Take("$") && !Take("@")) ReadAfterDot(steps);
    ReadSteps(steps);
    Require(rest_.empty());
    return steps;
  }

 private:
  void Require(bool condition) const {
    if (!condition) throw Invalid("the JSON path {} is malformed", Quoted(written_));
  }

  bool Take(string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void SkipBlanks() { TakeUntil(rest_.find_first_not_of(' ')); }

  bool TakeToken(string_view text) {
    SkipBlanks();
    return Take(text);
  }

  string_view TakeUntil(size_t end) {
    const string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Up to a `close` without a backslash before it, which is skipped.
  string_view TakeEnclosed(char close) {
    size_t end = 0;
    while (end < rest_.size() && rest_[end] != close) end += rest_[end] == '\\' ? 2 : 1;
    const string_view taken = TakeUntil(end);
    Require(Take({&close, 1}));
    return taken;
  }

  std::optional<std::string> TakeString() {
    const char quote = TakeToken("'") ? '\'' : Take("\"") ? '"' : '\0';
    if (quote == '\0') return std::nullopt;
    std::string escaped(TakeEnclosed(quote));
    for (size_t at = 0; (at = escaped.find('\\', at)) != kNotFound; at += 2) {
      if (escaped[at + 1] == '\'') escaped.erase(at--, 1);
    }
    std::string text;
    Require(AppendUnescaped(escaped, text));
    return text;
  }

  std::optional<int64_t> TakeInteger() {
    const string_view digits = TrimBlanks(TakeUntil(rest_.find_first_not_of(" -0123456789")));
    if (digits.empty()) return std::nullopt;
    int64_t value = 0;
    Require(ParseInteger(digits, RangeOf(TypeId::kInt), value));
    return value;
  }

  void ReadSteps(JsonSteps& steps) {
    while (rest_.starts_with('.') || rest_.starts_with('[')) {
      if (Take("..")) {
        steps.push_back({Step::kDescendants});
      } else {
        Take(".");
      }
      ReadAfterDot(steps);
    }
  }

  void ReadAfterDot(JsonSteps& steps) {
    Require(steps.empty() || steps.back().kind != Step::kLength);
    if (Take("[")) {
      steps.push_back(ReadInBrackets());
      return Require(TakeToken("]"));
    }
    if (Take("*")) return steps.push_back({Step::kChildren});
    const string_view name = TakeUntil(rest_.find_first_of(level_ > 0 ? ".[( )=!<>&|" : ".[( "));
    Require(!name.empty());
    if (!Take("(")) return steps.push_back({.kind = Step::kMembers, .keys = {std::string(name)}});
    if (name != "length" && name != "size") {
      throw NotImplemented("the function {} in a JSON path", Quoted(name));
    }
    Require(Take(")"));
    steps.push_back({Step::kLength});
  }

  JsonStep ReadInBrackets() {
    if (TakeToken("*")) return {Step::kChildren};
    if (Take("?")) {
      return {.kind = Step::kFilter, .condition = std::make_shared<JsonCondition>(ReadTest())};
    }
    if (auto key = TakeString()) {
      JsonStep step = {.kind = Step::kMembers, .keys = {*key}};
      while (TakeToken(",")) step.keys.push_back(Required(TakeString()));
      return step;
    }
    const auto first = TakeInteger();
    if (Take(":")) {
      const auto end = TakeInteger();
      Require(first || end);
      return {.kind = Step::kSlice,
              .indexes = {first.value_or(0), end.value_or(std::numeric_limits<int32_t>::max())}};
    }
    JsonStep step = {.kind = Step::kElements, .indexes = {Required(first)}};
    while (Take(",")) step.indexes.push_back(Required(TakeInteger()));
    return step;
  }

  template <typename T>
  T Required(std::optional<T> value) const {
    Require(value.has_value());
    return std::move(*value);
  }

  JsonCondition ReadAlternatives() {
    JsonCondition any = {Test::kAny};
    do {
      JsonCondition& all = any.parts.emplace_back(JsonCondition{Test::kAll});
      do {
        all.parts.push_back(ReadTest());
      } while (TakeToken("&&"));
    } while (Take("||"));
    return any;
  }

  JsonCondition ReadTest() {
    Require(++level_ <= kMostLevels);
    JsonCondition test;
    if (TakeToken("!")) {
      test = Not(ReadTest());
    } else if (Take("(")) {
      test = ReadAlternatives();
      Require(TakeToken(")"));
    } else {
      test = ReadComparison();
    }
    --level_;
    return test;
  }

  JsonCondition ReadComparison() {
    const JsonOperand left = ReadOperand();
    if (TakeToken("==")) return {Test::kEqual, {}, left, ReadOperand()};
    if (Take("!=")) return Not({Test::kEqual, {}, left, ReadOperand()});
    if (Take("<=")) return {Test::kLessOrEqual, {}, left, ReadOperand()};
    if (Take(">=")) return {Test::kLessOrEqual, {}, ReadOperand(), left};
    if (Take("<")) return {Test::kLess, {}, left, ReadOperand()};
    if (Take(">")) return {Test::kLess, {}, ReadOperand(), left};
    if (Take("=~")) return {.kind = Test::kMatches, .left = left, .regex = ReadRegex()};
    if (const string_view word = TakeLetters(); !word.empty()) {
      throw NotImplemented("the operator {} in a JSON path", Quoted(word));
    }
    Require(left.path.has_value());
    return {.kind = Test::kExists, .left = left};
  }

  string_view TakeLetters() {
    return TakeUntil(std::ranges::find_if_not(rest_, absl::ascii_isalpha) - rest_.begin());
  }

  std::shared_ptr<Regex> ReadRegex() {
    Require(TakeToken("/"));
    const string_view pattern = TakeEnclosed('/');
    return std::make_shared<Regex>(fmt::format(R"(\A(?{}:{})\z)", TakeLetters(), pattern));
  }

  JsonOperand ReadOperand() {
    using Kind = JsonDocument::Kind;
    if (auto text = TakeString()) return {.kind = Kind::kString, .text = *text};
    if (const bool from_root = Take("$"); from_root || Take("@")) {
      JsonOperand operand = {.path = JsonSteps(), .from_root = from_root};
      ReadSteps(*operand.path);
      return operand;
    }
    JsonDocument constant;
    const string_view text = TakeUntil(rest_.find_first_of(" )=!<>&|"));
    Require(constant.Parse(text) && constant.IsScalar(JsonDocument::kRoot));
    return {.kind = constant.kind(JsonDocument::kRoot), .text = std::string(text)};
  }

  string_view written_;
  string_view rest_;
  int level_ = 0;  // Of conditions.
};

}  // namespace

JsonPath::JsonPath(string_view text) {
  PathParser parser(text);
  is_lax_ = parser.ReadMode();
  steps_ = parser.ReadWhole();
}

}  // namespace weir::expr
