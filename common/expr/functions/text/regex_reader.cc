#include "common/expr/functions/text/regex_reader.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/expr/functions/text/java_regex.h"
#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

using std::string_view;

constexpr int kMostNestedClasses = 32;

std::string WithoutQuotes(string_view pattern) {
  std::string out;
  for (size_t at = 0; at < pattern.size();) {
    const string_view next = pattern.substr(at, pattern[at] == '\\' ? 2 : 1);
    at += next.size();
    if (next != "\\Q") {
      out += next;
      continue;
    }
    const string_view quoted = pattern.substr(at, pattern.find("\\E", at) - at);
    for (size_t i = 0; i < quoted.size();) {
      out += fmt::format("\\x{{{:X}}}", static_cast<uint32_t>(ReadCodePoint(quoted, i)));
    }
    at += quoted.size() + 2;
  }
  return out;
}

}  // namespace

RegexReader::RegexReader(string_view pattern)
    : written_(pattern), pattern_(WithoutQuotes(pattern)) {}

void RegexReader::Fail(string_view reason) const { throw InvalidRegex(written_, reason); }

bool RegexReader::Consume(string_view text) {
  if (!string_view(pattern_).substr(at_).starts_with(text)) return false;
  at_ += text.size();
  return true;
}

char32_t RegexReader::Read() {
  if (AtEnd()) Fail("it ends too early");
  return ReadCodePoint(pattern_, at_);
}

string_view RegexReader::ReadUntil(char end) {
  const size_t found = pattern_.find(end, at_);
  if (found == kNotFound) Fail(fmt::format("a {} is missing", end));
  const size_t start = std::exchange(at_, found + 1);
  return string_view(pattern_).substr(start, found - start);
}

void RegexReader::SkipComments() {
  while (flags_.comments && (absl::ascii_isspace(Peek()) || Peek() == '#')) {
    at_ = Peek() == '#' ? std::min(pattern_.find('\n', at_), pattern_.size()) : at_ + 1;
  }
}

CharacterSet RegexReader::ReadSet() {
  if (Consume("[")) return ReadClass(1);
  if (auto set = ReadEscapedSet()) return *set;
  const char32_t code = ReadCharacter();
  return Range(code, code);
}

// After the opening bracket.
CharacterSet RegexReader::ReadClass(int depth) {
  if (depth > kMostNestedClasses) Fail("its classes are nested too deeply");
  const bool negated = Consume("^");
  CharacterSet set;
  std::optional<CharacterSet> before_and;
  int intersections = 0;
  const auto whole = [&] {
    return !before_and ? set : set.empty() ? *before_and : before_and->Intersection(set);
  };
  // A bracket that comes first is a member.
  for (bool first = true; SkipComments(), first || !Consume("]"); first = false) {
    if (AtEnd()) Fail("a ] is missing");
    if (!Consume("&&")) {
      set.Add(Consume("[") ? ReadClass(depth + 1) : ReadClassMember());
    } else if (!set.empty()) {
      if (++intersections > kMostNestedClasses) Fail("a class has too many &&");
      before_and = whole();
      set = {};
    }
  }
  return negated ? whole().Complement() : whole();
}

CharacterSet RegexReader::ReadClassMember() {
  if (auto set = ReadEscapedSet()) return *set;
  const char32_t first = ReadCharacter();
  if (Peek(1) == ']' || Peek(1) == '[' || !Consume("-")) return Range(first, first);
  const char32_t last = ReadCharacter();
  if (last < first) Fail("a range is out of order");
  return Range(first, last);
}

std::optional<CharacterSet> RegexReader::ReadEscapedSet() {
  const char kind = absl::ascii_tolower(Peek(1));
  if (Peek() != '\\' || string_view("dswhvp").find(kind) == kNotFound) return std::nullopt;
  const bool negated = Peek(1) != kind;
  at_ += 2;
  CharacterSet set;
  if (kind == 'p') {
    set = ReadProperty();
  } else if (kind == 'h') {
    set = CharacterSet(R"(\p{Zs}\t\x{180E})");
  } else if (kind == 'v') {
    set = CharacterSet(R"(\n-\r\x{85}\x{2028}\x{2029})");
  } else {
    const string_view name = kind == 'd' ? "Digit" : kind == 's' ? "Space" : "Word";
    set = CharacterSet::Named(name, flags_.unicode_classes).value_or(set);
  }
  return negated ? set.Complement() : set;
}

CharacterSet RegexReader::ReadProperty() {
  std::string name;
  if (Consume("{")) {
    name = ReadUntil('}');
  } else {
    AppendCodePoint(Read(), name);
  }
  if (flags_.ignores_case && (name == "Lower" || name == "Upper")) name = "Alpha";
  if (flags_.ignores_case && (name == "Ll" || name == "Lu" || name == "Lt")) name = "LC";
  if (auto set = CharacterSet::Named(name, flags_.unicode_classes)) return *set;
  if (name.starts_with("In")) throw NotImplemented("the Unicode block {}", Quoted(name));
  Fail(fmt::format("there is no property {}", Quoted(name)));
}

char32_t RegexReader::ReadCharacter() {
  if (!Consume("\\")) return Read();
  constexpr string_view kLetters = "tnrfae";
  constexpr string_view kControls = "\t\n\r\f\a\x1B";
  const char letter = Peek();
  const char32_t code = Read();
  if (!absl::ascii_isalnum(letter)) return code;
  if (const size_t index = kLetters.find(letter); index != kNotFound) return kControls[index];
  if (letter == '0') return ReadOctal();
  if (letter == 'c') return Read() ^ 64;
  if (letter == 'u') return ReadUtf16();
  if (letter == 'N') throw NotImplemented("\\N{{name}} in a regular expression");
  if (letter != 'x') Fail(fmt::format("\\{} is no escape here", letter));
  if (!Consume("{")) return ReadHex(2);
  const auto value = ParseHex(ReadUntil('}'));
  if (!value || *value > kLastCodePoint) Fail("\\x{...} holds no code point");
  return *value;
}

char32_t RegexReader::ReadOctal() {
  char32_t value = 0;
  int digits = 0;
  for (; digits < 3 && value < 040 && Peek() >= '0' && Peek() <= '7'; ++digits) {
    value = value * 8 + (Read() - '0');
  }
  if (digits == 0) Fail("\\0 lacks its octal digits");
  return value;
}

char32_t RegexReader::ReadHex(size_t digits) {
  const string_view text = string_view(pattern_).substr(at_, digits);
  const auto value = ParseHex(text);
  if (!value || text.size() < digits) Fail("an escape lacks hexadecimal digits");
  at_ += digits;
  return *value;
}

char32_t RegexReader::ReadUtf16() {
  const char32_t first = ReadHex(4);
  const size_t after_first = at_;
  if (IsHighSurrogate(first) && Consume("\\u")) {
    if (const char32_t second = ReadHex(4); IsLowSurrogate(second)) {
      return JoinSurrogates(first, second);
    }
  }
  at_ = after_first;
  return first;
}

CharacterSet RegexReader::Range(char32_t first, char32_t last) const {
  CharacterSet set;
  set.AddRange(first, last);
  if (flags_.ignores_case) set.AddOtherCase(first, last);
  return set;
}

}  // namespace weir::expr
