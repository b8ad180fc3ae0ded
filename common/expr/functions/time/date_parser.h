#pragma once

#include <optional>

#include "common/expr/functions/time/date_pattern.h"

namespace weir::expr {

struct ParsedTime {
  WallTime time;
  std::string_view zone;  // The offset or the name in the text, if there is one.
};

// Reads times by a pattern. Fields that it lacks are those of 1970-01-01 00:00.
class DateParser {
 public:
  // Throws if the pattern is invalid.
  DateParser(std::string_view pattern, Dialect dialect);

  // Nothing if the text does not match, if its fields contradict each other, or if there is no such
  // time. SimpleDateFormat ignores what follows the match.
  std::optional<ParsedTime> Parse(std::string_view text) const;

 private:
  std::vector<PatternPart> parts_;
  bool simple_;
};

}  // namespace weir::expr
