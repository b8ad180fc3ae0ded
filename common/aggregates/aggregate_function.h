#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/type.h"

namespace weir {

class Accumulators;

// Names are in upper case.
std::vector<std::string> AggregateFunctionNames();
bool IsAggregateFunction(std::string_view name);

// The type of a call over a group that has rows. Throws, without a place, if the arguments do not
// fit. COUNT(*) has none.
Type AggregateResultType(std::string_view name, std::span<const Type> arguments);

struct AggregateFunction {
  // What the result depends on. Accumulators that keep only one value cannot retract, so over a
  // changelog the operator keeps all values in order and shows them the first.
  enum class Depends : uint8_t { kOnAllRows, kOnLeastValue, kOnGreatestValue };

  std::string_view name;
  std::string_view description;
  Depends depends = Depends::kOnAllRows;
  Type (*result_type)(std::span<const Type> arguments) = nullptr;
  std::unique_ptr<Accumulators> (*make)(std::span<const Type> arguments, const Type& result,
                                        bool retracts) = nullptr;
};

// Throws if there is none.
const AggregateFunction& FindAggregateFunction(std::string_view name);

}  // namespace weir
