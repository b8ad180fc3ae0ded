#include "common/expr/functions/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <array>
#include <span>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/expr/functions/text/java_regex.h"
#include "common/expr/functions/text/unicode.h"

namespace weir::expr {
namespace {

constexpr uint32_t kMostBacktrackingSteps = 10'000'000;  // For each place where a match may start.
// These bound what is wasted before RE2 takes over.
constexpr uint32_t kMostStepsOfFirstTry = 200;
constexpr size_t kLongestTextOfFirstTry = 256;
constexpr size_t kFirstStackBytes = 32 << 10;
constexpr size_t kMostStackBytes = 32 << 20;

enum class Outcome : uint8_t { kMatch, kNoMatch, kGaveUp };

template <typename T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), kFree>>;

class Backtracker {
 public:
  // `written` is for messages.
  Backtracker(std::string_view pattern, std::string_view written) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                              PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, nullptr));
    if (!code_) Refuse(error, written);
    // Where this fails, the pattern is interpreted.
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
    data_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
    context_.reset(pcre2_match_context_create(nullptr));
    if (!data_ || !context_) throw std::bad_alloc();
    stack_.reset(pcre2_jit_stack_create(kFirstStackBytes, kMostStackBytes, nullptr));
    pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
    pcre2_set_heap_limit(context_.get(), kMostStackBytes >> 10);
  }

  Outcome Find(std::string_view text, size_t from, std::span<std::string_view> groups,
               uint32_t most_steps) {
    pcre2_set_match_limit(context_.get(), most_steps);
    const int count = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                  text.size(), from, 0, data_.get(), context_.get());
    if (count < 0) return count == PCRE2_ERROR_NOMATCH ? Outcome::kNoMatch : Outcome::kGaveUp;
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data_.get());
    for (std::string_view& group : groups) {
      group = bounds[0] == PCRE2_UNSET ? std::string_view()
                                       : text.substr(bounds[0], bounds[1] - bounds[0]);
      bounds += 2;
    }
    return Outcome::kMatch;
  }

 private:
  [[noreturn]] static void Refuse(int error, std::string_view written) {
    if (error == PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH) {
      throw NotImplemented("a lookbehind of varying length, as in {},", Quoted(written));
    }
    std::array<PCRE2_UCHAR, 256> reason{};
    pcre2_get_error_message(error, reason.data(), reason.size());
    throw InvalidRegex(written, reinterpret_cast<const char*>(reason.data()));
  }

  Owned<pcre2_code, pcre2_code_free> code_;
  Owned<pcre2_match_data, pcre2_match_data_free> data_;
  Owned<pcre2_match_context, pcre2_match_context_free> context_;
  Owned<pcre2_jit_stack, pcre2_jit_stack_free> stack_;
};

bool EndsInLineBreak(std::string_view text) {
  return text.ends_with('\n') || text.ends_with('\r') || text.ends_with("\u0085") ||
         text.ends_with("\u2028") || text.ends_with("\u2029");
}

}  // namespace

class Regex::Engines {
 public:
  explicit Engines(std::string_view pattern) : translated_(TranslateJavaRegex(pattern)) {
    if (translated_.linear) {
      linear_.emplace(*translated_.linear, RE2::Quiet);
      if (!linear_->ok()) linear_.reset();
    }
    try {
      if (may_backtrack() || groups() > 0) backtracker_.emplace(translated_.exact, pattern);
    } catch (const Error&) {
      // A pattern that is too large for PCRE2 can do without the first try.
      if (may_backtrack()) throw;
    }
    pieces_.resize(groups() + 1);
  }

  size_t groups() const { return translated_.groups; }
  bool may_backtrack() const {
    return !linear_ || translated_.has_line_end || translated_.has_word_boundary;
  }

  bool MustBacktrack(std::string_view text) const {
    return !linear_ || (translated_.has_line_end && EndsInLineBreak(text)) ||
           (translated_.has_word_boundary && !IsAscii(text));
  }

  Outcome Find(bool backtrack, std::string_view text, size_t from,
               std::span<std::string_view> groups) {
    if (backtrack) return backtracker_->Find(text, from, groups, kMostBacktrackingSteps);
    if (backtracker_ && groups.size() > 1 && text.size() <= kLongestTextOfFirstTry) {
      const Outcome outcome = backtracker_->Find(text, from, groups, kMostStepsOfFirstTry);
      if (outcome != Outcome::kGaveUp) return outcome;
    }
    if (!linear_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED,
                        pieces_.data(), static_cast<int>(groups.size()))) {
      return Outcome::kNoMatch;
    }
    for (size_t i = 0; i < groups.size(); ++i) groups[i] = {pieces_[i].data(), pieces_[i].size()};
    return Outcome::kMatch;
  }

 private:
  TranslatedRegex translated_;
  std::optional<RE2> linear_;
  std::optional<Backtracker> backtracker_;
  std::vector<re2::StringPiece> pieces_;
};

Regex::Regex(std::string_view pattern)
    : engines_(std::make_unique<Engines>(pattern)), found_(groups() + 1) {}

Regex::~Regex() = default;

size_t Regex::groups() const { return engines_->groups(); }

bool Regex::may_give_up() const { return engines_->may_backtrack(); }

void Regex::Start(std::string_view text) {
  text_ = text.empty() ? "" : text;
  position_ = 0;
  backtracks_ = engines_->MustBacktrack(text);
  gave_up_ = false;
}

bool Regex::Next(size_t last_group) {
  if (position_ > text_.size()) return false;
  const Outcome outcome =
      engines_->Find(backtracks_, text_, position_, std::span(found_).first(last_group + 1));
  gave_up_ = outcome == Outcome::kGaveUp;
  if (outcome != Outcome::kMatch) return false;
  position_ = found_[0].empty() ? NextCodePoint(text_, end()) : end();
  return true;
}

bool Regex::IsIn(std::string_view text) {
  Start(text);
  const Outcome outcome = engines_->Find(backtracks_, text_, 0, {});
  gave_up_ = outcome == Outcome::kGaveUp;
  return outcome == Outcome::kMatch;
}

std::optional<std::string_view> Regex::Group(size_t group) const {
  if (found_[group].data() == nullptr) return std::nullopt;
  return found_[group];
}

}  // namespace weir::expr
