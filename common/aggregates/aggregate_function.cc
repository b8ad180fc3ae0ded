#include "common/aggregates/aggregate_function.h"

#include <algorithm>

#include "common/aggregates/families.h"
#include "common/base/error.h"
#include "common/base/text.h"

namespace weir {
namespace {

const std::vector<AggregateFunction>& AllFunctions() {
  static const auto functions = [] {
    std::vector<AggregateFunction> all;
    for (const auto family : {Totals(), Extremes()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return functions;
}

}  // namespace

std::vector<std::string> AggregateFunctionNames() {
  std::vector<std::string> names;
  for (const AggregateFunction& function : AllFunctions()) names.emplace_back(function.name);
  return names;
}

bool IsAggregateFunction(std::string_view name) {
  return std::ranges::count(AllFunctions(), name, &AggregateFunction::name) > 0;
}

const AggregateFunction& FindAggregateFunction(std::string_view name) {
  const auto found = std::ranges::find(AllFunctions(), name, &AggregateFunction::name);
  if (found == AllFunctions().end()) {
    throw Invalid("no aggregate function {}{}", Quoted(name),
                  DidYouMean(name, AggregateFunctionNames()));
  }
  return *found;
}

Type AggregateResultType(std::string_view name, std::span<const Type> arguments) {
  const AggregateFunction& function = FindAggregateFunction(name);
  try {
    return function.result_type(arguments);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} {}", name, error.what()));
  }
}

const Type& OnlyArgument(std::span<const Type> arguments) {
  if (arguments.size() != 1) throw Invalid("takes one argument, not {}", arguments.size());
  return arguments.front();
}

}  // namespace weir
