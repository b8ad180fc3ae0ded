#pragma once

#include <string>
#include <vector>

// All functions, as they are declared: scalar ones, aggregates and those that the planner rewrites.
namespace weir {

// Sorted, in upper case and without operators.
std::vector<std::string> FunctionNames();

// A Markdown table for each family.
std::string FunctionReference();

}  // namespace weir
