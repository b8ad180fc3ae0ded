#include <algorithm>

#include "common/base/text.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/utf8.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

// Matches in time proportional to text times pattern at worst.
class LikePattern {
 public:
  // Returns false if `escape` is not one character, or is followed by none of %, _ and itself.
  bool Set(std::string_view pattern, std::optional<std::string_view> escape) {
    if (valid_ && pattern == pattern_ && escape.value_or("") == escape_ && escape != "")
      return true;
    pattern_ = pattern;
    escape_ = escape.value_or("");
    return valid_ = (!escape || NextCodePoint(escape_, 0) == escape_.size()) && Compile();
  }

  bool Matches(std::string_view text) const {
    size_t token = 0;
    size_t position = 0;
    size_t retry_token = 0;  // After the last %; a mismatch lets that one take one more character.
    size_t retry_position = 0;
    while (position < text.size()) {
      const int wanted = tokens_[token++];
      if (wanted == kAnyRun) {
        if (tokens_[token] == kEnd) return true;
        retry_token = token;
        retry_position = position;
      } else if (wanted == kAnyCharacter) {
        position = NextCodePoint(text, position);
      } else if (wanted == static_cast<unsigned char>(text[position])) {
        ++position;
      } else if (retry_token == 0) {
        return false;
      } else {
        token = retry_token;
        position = retry_position = NextStart(text, retry_position, tokens_[token]);
      }
    }
    return tokens_[token + (tokens_[token] == kAnyRun)] == kEnd;
  }

 private:
  // Any other token is a byte. No two kAnyRun are adjacent.
  static constexpr int kAnyRun = -1;
  static constexpr int kAnyCharacter = -2;
  static constexpr int kEnd = -3;

  static size_t NextStart(std::string_view text, size_t position, int token) {
    if (token < 0) return NextCodePoint(text, position);
    return std::min(text.find(static_cast<char>(token), position + 1), text.size());
  }

  bool Compile() {
    tokens_.clear();
    for (std::string_view rest = pattern_; !rest.empty();) {
      // Without ESCAPE, Flink still reads \_ as an underscore.
      const bool escaped = rest.starts_with(escape_.empty() ? std::string_view("\\_") : escape_);
      if (escaped) rest.remove_prefix(std::max<size_t>(escape_.size(), 1));
      const std::string_view next = rest.substr(0, NextCodePoint(rest, 0));
      rest.remove_prefix(next.size());
      const bool wildcard = next == "%" || next == "_";
      if (escaped && !wildcard && next != escape_) return false;
      if (escaped || !wildcard) {
        for (const char byte : next) tokens_.push_back(static_cast<unsigned char>(byte));
      } else if (next == "_") {
        tokens_.push_back(kAnyCharacter);
      } else if (tokens_.empty() || tokens_.back() != kAnyRun) {
        tokens_.push_back(kAnyRun);
      }
    }
    tokens_.push_back(kEnd);
    return true;
  }

  std::string pattern_;
  std::string escape_;
  bool valid_ = false;
  std::vector<int> tokens_;
};

KernelPtr LikeKernel(const Expr& call) {
  if (call.arguments.size() == 2) {
    return Vectorize(
        [like = LikePattern()](std::string_view text, std::string_view pattern) mutable {
          like.Set(pattern, std::nullopt);
          return like.Matches(text);
        });
  }
  const auto* pattern = ConstantOf<StringRef>(*call.arguments[1]);
  const auto* escape = ConstantOf<StringRef>(*call.arguments[2]);
  const bool constant = pattern != nullptr && escape != nullptr;
  if (constant && !LikePattern().Set(pattern->view(), escape->view())) {
    throw Invalid("LIKE {} ESCAPE {} is invalid; expected {}", Quoted(pattern->view()),
                  Quoted(escape->view()), call.overload->usage);
  }
  return Vectorize(
      [like = LikePattern()](std::string_view text, std::string_view pattern,
                             std::string_view escape) mutable -> Checked<bool> {
        if (!like.Set(pattern, escape)) return {false, Fault::kBadArgument};
        return {like.Matches(text)};
      },
      !constant);
}

ExprPtr ExpandCaseless(Arguments arguments) {
  if (!Signature({Text, Text, Text}, Type(), 1)(arguments)) return nullptr;
  for (ExprPtr& argument : arguments) {
    const bool is_literal = argument->kind == Expr::Kind::kLiteral;
    argument = Call("LOWER", {argument});
    if (is_literal) argument = FoldConstants(argument);
  }
  return Call("LIKE", std::move(arguments));
}

}  // namespace

void AddLike(Registry& registry) {
  registry.Add({"LIKE",
                "string LIKE string [ESCAPE one character that only precedes %, _ or itself]",
                "Whether it matches, with % for any characters and _ for one.",
                Signature({Text, Text, Text}, Type(TypeId::kBoolean), 1), LikeKernel});
  registry.Add({.name = "ILIKE",
                .usage = "string ILIKE string [ESCAPE character]",
                .description = "LIKE in lower case.",
                .expand = ExpandCaseless});
}

}  // namespace weir::expr
