#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/aggregates/accumulators.h"
#include "common/aggregates/aggregate_function.h"

// Accumulators that keep the values of their first argument, of any type. A second argument is a
// constant, and a third says how often a row counts.
namespace weir {

// What all groups hold.
struct Collected {
  std::vector<ListRef> groups;  // Rows of `values` and `counts`.
  ColumnPtr values;
  std::vector<int64_t> counts;
  ColumnPtr constant;  // One row. Null if there is none, or if no group has a value.
};

// Gives a row for each group.
using Summarize = ColumnPtr (*)(const Collected& collected, const Type& result);

enum class Keep : uint8_t {
  kCounts,  // Each value once, ascending, with its count.
  kAll,     // In order of arrival, also when states merge in another order.
  kFirst,   // Like kAll, but free to drop the others.
  kLast,
};

std::unique_ptr<Accumulators> Collect(const AggregateSetup& setup, Keep keep, Summarize summarize);

// For AggregateFunction::make.
template <Keep kKeep, Summarize kSummarize>
std::unique_ptr<Accumulators> Collecting(const AggregateSetup& setup) {
  return Collect(setup, kKeep, kSummarize);
}

}  // namespace weir
