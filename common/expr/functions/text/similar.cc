// SIMILAR TO, whose patterns are rewritten as regular expressions.

#include <absl/strings/ascii.h>

#include "common/base/text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/text/regex_argument.h"
#include "common/expr/functions/text/unicode.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using std::string_view;

constexpr string_view kSpecial = "[]()|^-+*_%?{}";

// Moves a class such as [:DIGIT:] from the start of `rest` to `out`.
bool TranslateNamedClass(string_view& rest, std::string& out) {
  static constexpr std::pair<string_view, string_view> kClasses[] = {{"[:alpha:]", R"(\p{Alpha})"},
                                                                     {"[:upper:]", R"(\p{Upper})"},
                                                                     {"[:lower:]", R"(\p{Lower})"},
                                                                     {"[:alnum:]", R"(\p{Alnum})"},
                                                                     {"[:digit:]", R"(\d)"},
                                                                     {"[:whitespace:]", R"(\s)"},
                                                                     {"[:space:]", " "}};
  for (const auto& [name, regex] : kClasses) {
    if (!std::ranges::equal(rest.substr(0, name.size()), name, {}, absl::ascii_tolower)) continue;
    rest.remove_prefix(name.size());
    out += regex;
    return true;
  }
  return false;
}

// Nothing if the escape is not one character, or precedes one that is not special.
std::optional<std::string> ToRegex(string_view rest, std::optional<string_view> escape) {
  if (escape && NextCodePoint(*escape, 0) != escape->size()) return std::nullopt;
  const auto take = [&rest] {
    const string_view next = rest.substr(0, NextCodePoint(rest, 0));
    rest.remove_prefix(next.size());
    return next;
  };
  std::string out = R"(\A(?:)";
  bool in_class = false;
  while (!rest.empty()) {
    if (in_class && TranslateNamedClass(rest, out)) continue;
    const string_view next = take();
    if (next == escape) {
      const string_view escaped = take();
      if (escaped.empty() || (escaped != next && kSpecial.find(escaped) == kNotFound)) {
        return std::nullopt;
      }
      out.append(absl::ascii_ispunct(escaped.front()) ? "\\" : "").append(escaped);
    } else if (!in_class && (next == "%" || next == "_")) {
      out += next == "%" ? "(?s:.*)" : ".";
    } else {
      out.append(next == "\\" || next == "$" || next == "&" ? "\\" : "").append(next);
      if (next == "[" || next == "]") in_class = next == "[";
    }
  }
  return out + R"()\z)";
}

// Compiles anew whenever the pattern changes.
class SimilarPattern {
 public:
  // Null if the pattern is invalid.
  Regex* Get(string_view pattern, std::optional<string_view> escape) {
    if (!is_set_ || pattern != pattern_ || escape != escape_) {
      is_set_ = true;
      pattern_ = pattern;
      escape_ = escape;
      const auto translated = ToRegex(pattern, escape);
      regex_ = translated ? regexes_.Get(*translated) : nullptr;
    }
    return regex_;
  }

 private:
  Prepared<Regex> regexes_{*NullLiteral()};
  bool is_set_ = false;
  std::string pattern_;
  std::optional<std::string> escape_;
  Regex* regex_ = nullptr;
};

KernelPtr SimilarKernel(const Expr& call) {
  SimilarPattern similar;
  const bool escapes = call.arguments.size() > 2;
  const auto* pattern = ConstantOf<StringRef>(*call.arguments[1]);
  const auto* escape = escapes ? ConstantOf<StringRef>(*call.arguments[2]) : nullptr;
  bool can_fail = true;
  if (pattern != nullptr && escapes == (escape != nullptr)) {
    const Regex* regex =
        similar.Get(pattern->view(), escapes ? std::optional(escape->view()) : std::nullopt);
    if (regex == nullptr) {
      throw Invalid("SIMILAR TO {} is invalid; expected {}", Quoted(pattern->view()),
                    call.overload->usage);
    }
    can_fail = regex->may_give_up();
  }
  return Vectorize(
      [similar = std::move(similar)](string_view text, string_view pattern,
                                     std::optional<string_view> escape) mutable -> Checked<bool> {
        Regex* const regex = similar.Get(pattern, escape);
        if (regex == nullptr) return {false, Fault::kBadArgument};
        const bool matches = regex->IsIn(text);
        return {matches, FaultOf(*regex)};
      },
      can_fail);
}

}  // namespace

void AddSimilar(Registry& registry) {
  registry.Add({"SIMILAR TO",
                "string SIMILAR TO pattern [ESCAPE one character that only precedes a special one]",
                "Like LIKE, and with the choices, groups, classes and quantifiers of a regex.",
                Signature({Text, Text, Text}, Type(TypeId::kBoolean), 1), SimilarKernel});
}

}  // namespace weir::expr
