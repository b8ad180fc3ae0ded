#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/error.h"

namespace weir::expr {

// A pattern of java.util.regex in the syntax of other engines. Groups keep their numbers.
struct TranslatedRegex {
  std::string exact;                  // For PCRE2.
  std::optional<std::string> linear;  // For RE2, unless the pattern needs backtracking.
  // RE2 has no way to say these two as Java means them, so `linear` is wrong for some texts:
  bool has_line_end = false;       // those that end in a line break;
  bool has_word_boundary = false;  // those that are not ASCII.
  size_t groups = 0;
};

// Throws if the pattern is invalid, but leaves some mistakes for the engines to find.
TranslatedRegex TranslateJavaRegex(std::string_view pattern);

Error InvalidRegex(std::string_view pattern, std::string_view reason);

}  // namespace weir::expr
