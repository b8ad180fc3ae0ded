#pragma once

#include <vector>

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

bool Aggregates(const sql::Select& select);

// The clauses after WHERE of a SELECT that aggregates. It also groups by `more_keys`, and puts them
// out after its own columns.
NodePtr BindGroups(const sql::Select& select, const sql::Span& span, const Relation& from,
                   const std::vector<ExprPtr>& more_keys, PlanBuilder& builder);

}  // namespace weir::planner
