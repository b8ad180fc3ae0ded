#pragma once

#include <span>

#include "common/aggregates/aggregate_function.h"

namespace weir {

// Each is declared in the file of its name.
std::span<const AggregateFunction> Totals();
std::span<const AggregateFunction> Extremes();

// Throws unless there is exactly one.
const Type& OnlyArgument(std::span<const Type> arguments);

}  // namespace weir
