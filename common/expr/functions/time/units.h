#pragma once

#include <string_view>

#include "common/expr/expr.h"
#include "common/expr/functions/time/date_fields.h"

namespace weir::expr {

// A keyword such as HOUR, which a call receives as a string literal.
struct TimeUnit {
  std::string_view name;
  DateField field;  // What EXTRACT takes.
  // Its length is in one of these. A unit such as DOW has none.
  int64_t months = 0;
  int64_t nanos = 0;

  bool HasLength() const { return months != 0 || nanos != 0; }
  bool IsBelowDay() const { return nanos != 0 && nanos < kNanosPerDay; }
};

// Null if the argument names none.
const TimeUnit* UnitOf(const Expr& argument);

// For a unit that `function` does not have, at least for `type`.
Error UnfitUnit(std::string_view function, const TimeUnit& unit, const Type& type);

}  // namespace weir::expr
