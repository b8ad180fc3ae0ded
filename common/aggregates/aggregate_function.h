#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/type.h"

namespace weir {

// Names are in upper case.
std::vector<std::string> AggregateFunctionNames();
bool IsAggregateFunction(std::string_view name);

// The type of a call over a group that has rows. Throws, without a place, if the arguments do not
// fit. COUNT(*) has none.
Type AggregateResultType(std::string_view name, std::span<const Type> arguments);

}  // namespace weir
