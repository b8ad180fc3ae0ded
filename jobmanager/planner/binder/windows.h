// The two ways to write a window: a table function in FROM, and a call in GROUP BY.
#pragma once

#include <functional>
#include <string_view>

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// TUMBLE, HOP or CUMULATE.
bool IsWindowFunction(std::string_view name);
// TUMBLE_START, HOP_ROWTIME and the like.
bool IsWindowProperty(std::string_view name);

// `bind_table` gives the rows of the argument that is a table or a query.
NodePtr BindWindowFunction(const sql::TableFunction& call, const sql::Span& span,
                           const std::function<NodePtr(const sql::TableArgument&)>& bind_table,
                           PlanBuilder& builder);

// TUMBLE(ts, size) or HOP(ts, slide, size), or a property with the same arguments. `scope` holds
// the columns of `input`.
Windowing BindGroupWindow(const sql::Expression& call, const Node& input, const Scope& scope,
                          PlanBuilder& builder);

// Requires IsWindowProperty.
WindowColumn ColumnOfProperty(std::string_view name);

}  // namespace weir::planner
