#pragma once

#include "common/expr/functions/text/regex.h"
#include "common/expr/kernel.h"
#include "common/expr/prepared.h"

// A regular expression as a function's argument.
namespace weir::expr {

inline bool MayFail(Prepared<Regex>& pattern) {
  return !pattern.is_constant() || pattern.Get("")->may_give_up();
}

// Of the last search.
inline Fault FaultOf(const Regex& regex) {
  return regex.gave_up() ? Fault::kTooCostly : Fault::kNone;
}

}  // namespace weir::expr
