#pragma once

#include <string>

#include "jobmanager/sql/ast.h"

namespace weir::sql {

// An expression's text as Flink's DESCRIBE spells it: on one line and evenly spaced, with keywords
// in upper case and names in backticks.
std::string Respell(const Expression& expression);

}  // namespace weir::sql
