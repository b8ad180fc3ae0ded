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
class Column;

// Names are in upper case.
std::vector<std::string> AggregateFunctionNames();
bool IsAggregateFunction(std::string_view name);

// The type of a call over a group that has rows. Throws, without a place, if the arguments do not
// fit. COUNT(*) has none.
Type AggregateResultType(std::string_view name, std::span<const Type> arguments);

// What a call's accumulators are made for.
struct AggregateSetup {
  std::span<const Type> arguments;
  Type result;
  bool retracts = false;
  bool distinct = false;  // Matters only where the result depends on order.
};

struct AggregateFunction {
  // What the result depends on. Accumulators that keep only one value cannot retract, so over a
  // changelog the operator keeps all values in order and shows them the first. Those that depend on
  // order see every row, and do DISTINCT themselves.
  enum class Depends : uint8_t { kOnAllRows, kOnLeastValue, kOnGreatestValue, kOnOrder };

  // How the planner passes the arguments. Accumulators skip a row with a NULL argument, which is
  // also how FILTER works, so a function that needs to see NULLs takes its arguments in one ROW.
  enum class Takes : uint8_t {
    kValues,
    kRow,
    kRowWithJson,  // Its last field is the JSON text of the value.
  };

  std::string_view name;
  std::string_view usage;
  std::string_view description;
  Depends depends = Depends::kOnAllRows;
  Takes takes = Takes::kValues;
  bool keeps_nulls = false;  // Unless the call says otherwise. Needs a ROW.
  // If set, a second argument must be a constant, and this throws if it is a bad one.
  void (*check_constant)(const Column& constant) = nullptr;
  Type (*result_type)(std::span<const Type> arguments) = nullptr;
  std::unique_ptr<Accumulators> (*make)(const AggregateSetup& setup) = nullptr;
};

std::span<const AggregateFunction> AllAggregateFunctions();

// Throws if there is none.
const AggregateFunction& FindAggregateFunction(std::string_view name);

}  // namespace weir
