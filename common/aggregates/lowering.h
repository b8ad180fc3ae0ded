#pragma once

#include <string_view>
#include <vector>

#include "common/expr/expr.h"

namespace weir {

// The columns that a call's accumulators read, from the arguments as they were written and the
// condition of its FILTER, which may be null. Throws, without a place, if they do not fit.
std::vector<ExprPtr> AggregateArguments(std::string_view name, std::vector<ExprPtr> written,
                                        ExprPtr filter);

}  // namespace weir
