#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/expr/functions/time/date_fields.h"

// Java's date patterns, such as yyyy-MM-dd, in its locale en_US.
namespace weir::expr {

// Flink gives some functions' patterns to DateTimeFormatter and others to SimpleDateFormat. A few
// letters differ, and the older class is more lenient with what it reads.
enum class Dialect : uint8_t { kDateTimeFormatter, kSimpleDateFormat };

// Literal text, a run of one letter, or a bracket.
struct PatternPart {
  enum class Kind : uint8_t {
    kText,
    kNumber,
    kTwoDigitYear,
    kFraction,
    kShortName,
    kFullName,
    kInitial,
    kOffset,
    kZone,
    kBeginOptional,
    kEndOptional,
  };

  Kind kind = Kind::kText;
  DateField field = DateField::kYear;  // From kNumber to kInitial.
  char letter = 0;
  size_t count = 0;   // Of the letter.
  size_t padded = 0;  // The width that blanks on the left fill.
  std::string text;

  bool IsDigits() const { return kind >= Kind::kNumber && kind <= Kind::kFraction; }
  bool IsName() const { return kind >= Kind::kShortName && kind <= Kind::kInitial; }
};

// Brackets come out balanced. Throws if the pattern is invalid.
std::vector<PatternPart> CompilePattern(std::string_view pattern, Dialect dialect);

// What a value is called, counting from 1; or "" past the last.
std::string_view NameOfValue(DateField field, PatternPart::Kind kind, int64_t value);

// Lets Prepared compile a DateFormatter or a DateParser.
template <typename Compiled, Dialect kDialect>
struct InDialect : Compiled {
  explicit InDialect(std::string_view pattern) : Compiled(pattern, kDialect) {}
};

inline constexpr std::string_view kDefaultPattern = "yyyy-MM-dd HH:mm:ss";

}  // namespace weir::expr
