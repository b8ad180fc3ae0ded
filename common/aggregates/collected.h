#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/aggregates/accumulators.h"
#include "common/aggregates/aggregate_function.h"

// The accumulators of the functions that depend on all values.
namespace weir {

// The values of all groups, ascending or in order of arrival.
struct Collected {
  std::vector<ListRef> groups;  // Rows of `arguments` and `counts`. They may leave some out.
  std::vector<ColumnPtr> arguments;
  std::vector<int64_t> counts;  // At least 1, and no more if order counts.
};

// Gives a row for each group.
using Summarize = ColumnPtr (*)(const Collected& collected, const Type& result);

std::unique_ptr<Accumulators> Collect(const AggregateSetup& setup, Summarize summarize);

// For AggregateFunction::make.
template <Summarize kSummarize>
std::unique_ptr<Accumulators> Collecting(const AggregateSetup& setup) {
  return Collect(setup, kSummarize);
}

}  // namespace weir
