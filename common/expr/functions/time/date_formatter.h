#pragma once

#include "common/expr/functions/time/date_pattern.h"

namespace weir::expr {

// Writes times by a pattern.
class DateFormatter {
 public:
  // Throws if the pattern is invalid.
  DateFormatter(std::string_view pattern, Dialect dialect);

  // The text of `value`, which lasts until the next call. Requires the clock of a timestamp.
  std::string_view Format(Int128 value, WallClock& clock);

  bool shows_zone() const { return shows_zone_; }
  // Wall times have one text throughout each step of this many nanoseconds from midnight.
  int64_t step() const { return step_; }

 private:
  void AppendField(const PatternPart& part, WallTime time);
  void AppendOffset(const PatternPart& part, Duration offset);

  std::vector<PatternPart> parts_;
  bool simple_;
  bool shows_zone_ = false;
  int64_t step_ = kNanosPerDay;
  std::string text_;
};

}  // namespace weir::expr
