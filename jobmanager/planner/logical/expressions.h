// What the planner needs to know about expressions, beyond their types.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "common/expr/expr.h"

namespace weir::planner {

// Parts may be shared, so both of these walks meet each part once, outermost first.

// `replacement` gives what stands for a part, or null to look inside it.
ExprPtr ReplaceParts(const ExprPtr& expr,
                     const std::function<ExprPtr(const ExprPtr&)>& replacement);
void ForEachPart(const Expr& expr, const std::function<void(const Expr&)>& visit);

// Whether it is a column, or a field at any depth of one.
bool IsReference(const Expr& expr);

ExprPtr ColumnOf(const Schema& schema, uint32_t index);
std::vector<ExprPtr> ColumnsOf(const Schema& schema);

}  // namespace weir::planner
