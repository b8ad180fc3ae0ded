#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/expr/functions/text/regex_classes.h"

namespace weir::expr {

// What (?idmsuxU) turns on.
struct RegexFlags {
  bool ignores_case = false;
  bool unix_lines = false;
  bool multiline = false;
  bool dot_all = false;
  bool unicode_case = false;
  bool comments = false;
  bool unicode_classes = false;
};

// Reads the parts of a Java pattern that stand for one character. Throws at a mistake.
class RegexReader {
 public:
  explicit RegexReader(std::string_view pattern);

  RegexFlags& flags() { return flags_; }

  bool AtEnd() const { return at_ == pattern_.size(); }
  // The byte `ahead` of the next one, or 0 past the end.
  char Peek(size_t ahead = 0) const {
    return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : '\0';
  }
  bool Consume(std::string_view text);
  char32_t Read();
  // What precedes `end`, which is skipped too.
  std::string_view ReadUntil(char end);
  // Skips white space and comments, if the flags allow them.
  void SkipComments();

  // A literal, an escape or a class in brackets.
  CharacterSet ReadSet();

  [[noreturn]] void Fail(std::string_view reason) const;

 private:
  CharacterSet ReadClass(int depth);
  CharacterSet ReadClassMember();
  std::optional<CharacterSet> ReadEscapedSet();
  CharacterSet ReadProperty();
  char32_t ReadCharacter();
  char32_t ReadOctal();
  char32_t ReadHex(size_t digits);
  char32_t ReadUtf16();
  CharacterSet Range(char32_t first, char32_t last) const;

  std::string_view written_;
  std::string pattern_;  // With \Q...\E spelled as escapes.
  size_t at_ = 0;
  RegexFlags flags_;
};

}  // namespace weir::expr
