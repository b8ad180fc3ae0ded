#pragma once

#include <functional>
#include <vector>

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// A subquery, with the conditions that name columns of the outer query taken out of it.
struct Subquery {
  NodePtr rows;
  std::vector<ExprPtr> columns;      // Its SELECT list, over `rows`.
  std::vector<ExprPtr> correlation;  // Over `rows`, and then the outer query's columns.
};

using SubqueryBinder = std::function<Subquery(const sql::Query&, const Scope& outer)>;

// Filters the rows of `from`. A term that is [NOT] IN or [NOT] EXISTS becomes a semi or an anti
// join. Returns the terms that name columns of an outer query, and leaves those to the caller.
std::vector<ExprPtr> BindWhere(const sql::Expression& where, Relation& from,
                               const SubqueryBinder& bind_subquery, PlanBuilder& builder);

}  // namespace weir::planner
