#pragma once

#include <span>

#include "common/aggregates/aggregate_function.h"

namespace weir {

// Each is declared in the file of its name.
std::span<const AggregateFunction> Totals();
std::span<const AggregateFunction> Extremes();
std::span<const AggregateFunction> Spreads();
std::span<const AggregateFunction> Sequences();
std::span<const AggregateFunction> Bags();

// Flink's. The length is not enforced.
inline Type JsonAggregateType() { return Type::Varchar(2000).NotNull(); }

// These throw if there are others.
const Type& OnlyArgument(std::span<const Type> arguments);
const Type& OnlyNumber(std::span<const Type> arguments);
// The fields of the one ROW.
std::span<const Field> WrappedArguments(std::span<const Type> arguments, size_t count);

}  // namespace weir
