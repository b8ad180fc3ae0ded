#include "common/expr/functions/text/regex_classes.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

using std::string_view;

constexpr string_view kEverything = R"(\x{0}-\x{10FFFF})";
constexpr string_view kLetters = R"(\p{L}\p{Nl})";
constexpr string_view kSpaces = R"(\p{Z}\t-\r\x{85})";

struct NamedSet {
  string_view name;     // In lower case, without separators.
  string_view ascii;    // Empty unless it is a POSIX name.
  string_view unicode;  // Empty if it is the same.
};

constexpr NamedSet kNamedSets[] = {
    {"lower", "a-z", R"(\p{Ll})"},
    {"upper", "A-Z", R"(\p{Lu})"},
    {"alpha", "[:alpha:]", kLetters},
    {"digit", "[:digit:]", R"(\p{Nd})"},
    {"alnum", "[:alnum:]", R"(\p{L}\p{Nl}\p{Nd})"},
    {"word", "[:word:]", R"(\p{L}\p{Nl}\p{M}\p{Nd}\p{Pc})"},
    {"punct", "[:punct:]", R"(\p{P})"},
    {"graph", "[:graph:]", R"(\p{L}\p{M}\p{N}\p{P}\p{S})"},
    {"print", "[:print:]", R"(\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs})"},
    {"blank", "[:blank:]", R"(\p{Zs}\t)"},
    {"cntrl", "[:cntrl:]", R"(\p{Cc})"},
    {"space", "[:space:]", kSpaces},
    {"xdigit", "[:xdigit:]", ""},
    {"ascii", "[:ascii:]", ""},
    {"all", "", kEverything},
    {"alphabetic", "", kLetters},
    {"letter", "", R"(\p{L})"},
    {"letterordigit", "", R"(\p{L}\p{Nd})"},
    {"ld", "", R"(\p{L}\p{Nd})"},
    {"lc", "", R"(\p{Lu}\p{Ll}\p{Lt})"},
    {"lowercase", "", R"(\p{Ll})"},
    {"uppercase", "", R"(\p{Lu})"},
    {"titlecase", "", R"(\p{Lt})"},
    {"ideographic", "", R"(\p{Han})"},
    {"punctuation", "", R"(\p{P})"},
    {"control", "", R"(\p{Cc})"},
    {"whitespace", "", kSpaces},
    {"spacechar", "", R"(\p{Z})"},
    {"hexdigit", "", "[:xdigit:]"},
    {"inbasiclatin", "", "[:ascii:]"},
    {"inlatin1supplement", "", R"(\x{80}-\x{FF})"},
    {"incombiningdiacriticalmarks", "", R"(\x{300}-\x{36F})"},
    {"ingreek", "", R"(\x{370}-\x{3FF})"},
    {"incyrillic", "", R"(\x{400}-\x{4FF})"},
    {"inhebrew", "", R"(\x{590}-\x{5FF})"},
    {"inarabic", "", R"(\x{600}-\x{6FF})"},
    {"indevanagari", "", R"(\x{900}-\x{97F})"},
    {"inthai", "", R"(\x{E00}-\x{E7F})"},
    {"ingeneralpunctuation", "", R"(\x{2000}-\x{206F})"},
    {"incjksymbolsandpunctuation", "", R"(\x{3000}-\x{303F})"},
    {"inhiragana", "", R"(\x{3040}-\x{309F})"},
    {"inkatakana", "", R"(\x{30A0}-\x{30FF})"},
    {"incjkunifiedideographs", "", R"(\x{4E00}-\x{9FFF})"},
    {"inhangulsyllables", "", R"(\x{AC00}-\x{D7AF})"},
    {"inhalfwidthandfullwidthforms", "", R"(\x{FF00}-\x{FFEF})"},
    {"inemoticons", "", R"(\x{1F600}-\x{1F64F})"},
};

bool Consume(string_view& text, std::initializer_list<string_view> prefixes) {
  for (const string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

// "OLD_ITALIC" as "Old_Italic", which is how the engines spell scripts and categories.
std::string Capitalized(string_view name) {
  std::string out;
  for (const char c : name) {
    out += out.empty() || out.back() == '_' ? absl::ascii_toupper(c) : absl::ascii_tolower(c);
  }
  return out;
}

}  // namespace

std::optional<CharacterSet> CharacterSet::Named(string_view name, bool unicode) {
  const bool prefixed = Consume(name, {"Is", "java", "script=", "sc=", "general_category=", "gc="});
  std::string key = Consume(name, {"block=", "blk="}) ? "in" : "";
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) key += absl::ascii_tolower(c);
  }
  const auto* known = std::ranges::find(kNamedSets, key, &NamedSet::name);
  if (known != std::end(kNamedSets)) {
    const bool wide = (unicode || prefixed || known->ascii.empty()) && !known->unicode.empty();
    return CharacterSet(wide ? known->unicode : known->ascii);
  }
  const auto in_word = [](char c) { return absl::ascii_isalpha(c) || c == '_'; };
  const bool is_category = name.size() <= 2;
  if (!(prefixed || is_category) || !std::ranges::all_of(name, in_word)) return std::nullopt;
  return CharacterSet(fmt::format("\\p{{{}}}", Capitalized(name)));
}

void CharacterSet::Add(const CharacterSet& other) {
  items_ += other.items_;
  others_.insert(others_.end(), other.others_.begin(), other.others_.end());
  looks_ahead_ |= other.looks_ahead_;
}

void CharacterSet::AddRange(char32_t first, char32_t last) {
  // No text holds half a surrogate pair, and PCRE2 refuses to name one.
  if (IsSurrogate(first)) first = 0xE000;
  if (IsSurrogate(last)) last = 0xD7FF;
  if (first > last) return others_.push_back(CharacterSet().Pattern());
  items_ += fmt::format("\\x{{{:X}}}", static_cast<uint32_t>(first));
  if (last > first) items_ += fmt::format("-\\x{{{:X}}}", static_cast<uint32_t>(last));
}

void CharacterSet::AddOtherCase(char32_t first, char32_t last) {
  for (const char32_t a : {U'a', U'A'}) {
    const char32_t from = std::max(first, a);
    const char32_t to = std::min<char32_t>(last, a + 25);
    if (from <= to) AddRange(from ^ ('a' - 'A'), to ^ ('a' - 'A'));
  }
}

CharacterSet CharacterSet::Matching(std::string pattern, bool looks_ahead) {
  CharacterSet set;
  set.others_.push_back(std::move(pattern));
  set.looks_ahead_ = looks_ahead;
  return set;
}

CharacterSet CharacterSet::Complement() const {
  if (empty()) return CharacterSet(kEverything);
  if (!others_.empty()) return Matching(fmt::format("(?:(?!{})(?s:.))", Pattern()), true);
  // A single named set has a named complement, which can stand among other items.
  if (items_.starts_with("[:") && items_.find(']') + 1 == items_.size()) {
    return CharacterSet(items_[2] == '^' ? "[:" + items_.substr(3) : "[:^" + items_.substr(2));
  }
  if (items_.starts_with("\\p") && items_.find('}') + 1 == items_.size()) {
    return CharacterSet("\\P" + items_.substr(2));
  }
  return Matching(fmt::format("[^{}]", items_), false);
}

CharacterSet CharacterSet::Intersection(const CharacterSet& other) const {
  return Matching(fmt::format("(?:(?={}){})", Pattern(), other.Pattern()), true);
}

std::string CharacterSet::Pattern() const {
  if (empty()) return fmt::format("[^{}]", kEverything);
  std::vector<std::string> choices = others_;
  if (!items_.empty()) choices.push_back(fmt::format("[{}]", items_));
  return choices.size() == 1 ? choices.front() : fmt::format("(?:{})", fmt::join(choices, "|"));
}

}  // namespace weir::expr
