#include "common/expr/functions/text/java_regex.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "common/base/text.h"
#include "common/expr/functions/text/regex_reader.h"

namespace weir::expr {
namespace {

using std::string_view;

constexpr size_t kLongestPattern = 64 << 10;
constexpr size_t kMostNestedGroups = 200;

constexpr string_view kLineBreaks = R"(\n\r\x{85}\x{2028}\x{2029})";
constexpr string_view kWordCharacter = R"([\p{L}\p{Nd}\p{Mn}_])";

// The flags never reach the engines, whose meanings for them differ from Java's. Each part is
// spelled out under the flags that hold for it.
class Translator {
 public:
  explicit Translator(string_view pattern) : in_(pattern) {}

  TranslatedRegex Translate() {
    while (in_.SkipComments(), !in_.AtEnd()) {
      const bool was_atom = std::exchange(after_atom_, true);
      if (string_view("*+?{").find(in_.Peek()) != string_view::npos) {
        ReadQuantifier(was_atom);
      } else if (!ReadPunctuation() && !ReadAssertion() && !ReadBackReference()) {
        const CharacterSet set = in_.ReadSet();
        if (set.looks_ahead()) out_.linear.reset();
        Add(in_.flags().ignores_case && in_.flags().unicode_case
                ? fmt::format("(?i:{})", set.Pattern())
                : set.Pattern());
      }
    }
    if (!outer_flags_.empty()) in_.Fail("a ) is missing");
    return std::move(out_);
  }

 private:
  void Add(string_view exact, string_view linear) {
    out_.exact += exact;
    if (out_.linear) *out_.linear += linear;
  }
  void Add(string_view both) { Add(both, both); }
  void AddBacktracking(string_view exact) {
    out_.exact += exact;
    out_.linear.reset();
  }

  void ReadQuantifier(bool after_atom) {
    if (!after_atom) in_.Fail(fmt::format("{} has nothing to repeat", in_.Peek()));
    after_atom_ = false;
    if (in_.Consume("{")) {
      const string_view counts = in_.ReadUntil('}');
      if (counts.empty() || counts.front() == ',' || std::ranges::count(counts, ',') > 1 ||
          counts.find_first_not_of("0123456789,") != string_view::npos) {
        in_.Fail("a { starts no count; write \\{ for the character");
      }
      Add(fmt::format("{{{}}}", counts));
    } else {
      Add(std::string(1, static_cast<char>(in_.Read())));
    }
    if (in_.Consume("?")) {
      Add("?");
    } else if (in_.Consume("+")) {
      AddBacktracking("+");
    }
  }

  bool ReadPunctuation() {
    if (in_.Consume("(")) {
      after_atom_ = false;
      OpenGroup();
    } else if (in_.Consume(")")) {
      if (outer_flags_.empty()) in_.Fail("a ) closes no group");
      in_.flags() = outer_flags_.back();
      outer_flags_.pop_back();
      Add(")");
    } else if (in_.Consume("|")) {
      after_atom_ = false;
      Add("|");
    } else if (in_.Consume(".")) {
      Add(in_.flags().dot_all ? "(?s:.)" : fmt::format("[^{}]", LineBreaks()));
    } else if (in_.Consume("\\R")) {
      Add(fmt::format(R"((?:\r\n|[\x0B\f{}]))", kLineBreaks));
    } else if (in_.Consume("\\X")) {
      AddBacktracking("\\X");
    } else {
      return false;
    }
    return true;
  }

  // After the parenthesis.
  void OpenGroup() {
    if (outer_flags_.size() == kMostNestedGroups) in_.Fail("its groups are nested too deeply");
    outer_flags_.push_back(in_.flags());
    for (const string_view kind : {"?=", "?!", "?<=", "?<!", "?>"}) {
      if (in_.Consume(kind)) return AddBacktracking(fmt::format("({}", kind));
    }
    if (in_.Consume("?<")) {
      const string_view name = in_.ReadUntil('>');
      if (name.empty() || !std::ranges::all_of(name, absl::ascii_isalnum) ||
          !named_groups_.emplace(name, out_.groups + 1).second) {
        in_.Fail("a group's name is malformed or repeated");
      }
    } else if (in_.Consume("?")) {
      ReadFlags();
      if (in_.Consume(":")) return Add("(?:");
      if (!in_.Consume(")")) in_.Fail("(? starts no known group or flag");
      return outer_flags_.pop_back();
    }
    ++out_.groups;
    Add("(");
  }

  void ReadFlags() {
    RegexFlags& flags = in_.flags();
    const std::map<char, bool*> letters = {{'i', &flags.ignores_case},   {'d', &flags.unix_lines},
                                           {'m', &flags.multiline},      {'s', &flags.dot_all},
                                           {'u', &flags.unicode_case},   {'x', &flags.comments},
                                           {'U', &flags.unicode_classes}};
    for (bool on = true; in_.Peek() == '-' || letters.contains(in_.Peek());) {
      const auto letter = static_cast<char>(in_.Read());
      if (letter == '-') on = false;
      if (letter != '-') *letters.at(letter) = on;
      if (letter == 'U') flags.unicode_case = on;
    }
  }

  string_view LineBreaks() { return in_.flags().unix_lines ? "\\n" : kLineBreaks; }
  // No line starts or ends between \r and \n.
  string_view NotWithinLineBreak() { return in_.flags().unix_lines ? "" : R"((?!(?<=\r)\n))"; }

  // Each is a group, so that it can take a quantifier.
  bool ReadAssertion() {
    const bool multiline = in_.flags().multiline;
    if (multiline && in_.Consume("^")) {
      AddBacktracking(fmt::format(R"((?:(?<![^{}]){}(?!\z)))", LineBreaks(), NotWithinLineBreak()));
    } else if (multiline && in_.Consume("$")) {
      AddBacktracking(fmt::format("(?:(?![^{}]){})", LineBreaks(), NotWithinLineBreak()));
    } else if (in_.Consume("^") || in_.Consume("\\A")) {
      Add("(?:\\A)");
    } else if (in_.Consume("$") || in_.Consume("\\Z")) {
      out_.has_line_end = true;
      Add(fmt::format(R"((?:(?=(?:{}[{}])?\z){}))", in_.flags().unix_lines ? "" : R"(\r\n|)",
                      LineBreaks(), NotWithinLineBreak()),
          "(?:\\z)");
    } else if (in_.Consume("\\z")) {
      Add("(?:\\z)");
    } else if (in_.Consume("\\G")) {
      AddBacktracking("(?:\\G)");
    } else if (in_.Consume("\\b")) {
      out_.has_word_boundary = true;
      Add(fmt::format("(?:(?<={0})(?!{0})|(?<!{0})(?={0}))", kWordCharacter), "(?:\\b)");
    } else if (in_.Consume("\\B")) {
      out_.has_word_boundary = true;
      Add(fmt::format("(?:(?<={0})(?={0})|(?<!{0})(?!{0}))", kWordCharacter), "(?:\\B)");
    } else {
      return false;
    }
    return true;
  }

  bool ReadBackReference() {
    size_t group = 0;
    if (in_.Consume("\\k<")) {
      const auto found = named_groups_.find(in_.ReadUntil('>'));
      if (found == named_groups_.end()) in_.Fail("\\k names no earlier group");
      group = found->second;
    } else if (in_.Peek(1) >= '1' && in_.Peek(1) <= '9' && in_.Consume("\\")) {
      // Further digits count only while there is such a group.
      do {
        group = group * 10 + (in_.Read() - '0');
      } while (absl::ascii_isdigit(in_.Peek()) && group * 10 + (in_.Peek() - '0') <= out_.groups);
    } else {
      return false;
    }
    AddBacktracking(fmt::format("(?{}:\\g{{{}}})", in_.flags().ignores_case ? "i" : "", group));
    return true;
  }

  RegexReader in_;
  TranslatedRegex out_ = {.linear = ""};
  bool after_atom_ = false;
  std::vector<RegexFlags> outer_flags_;  // For each open group.
  std::map<string_view, size_t> named_groups_;
};

}  // namespace

TranslatedRegex TranslateJavaRegex(string_view pattern) {
  if (pattern.size() > kLongestPattern) {
    throw InvalidRegex(pattern, fmt::format("it is longer than {} KiB", kLongestPattern >> 10));
  }
  return Translator(pattern).Translate();
}

Error InvalidRegex(string_view pattern, string_view reason) {
  return Invalid("the regular expression {} is invalid: {}", Quoted(pattern), reason);
}

}  // namespace weir::expr
