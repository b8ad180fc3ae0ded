#pragma once

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// `outer` is the scope of the query that this one is a subquery of, or null.
Relation BindJoin(const sql::Join& join, const Relation& left, const Relation& right,
                  const Scope* outer, PlanBuilder& builder);

// `condition` is over the columns of both sides, and may be null.
NodePtr AddJoin(Join::Kind kind, ExprPtr condition, const NodePtr& left, const NodePtr& right,
                const sql::Span& span, PlanBuilder& builder);

}  // namespace weir::planner
