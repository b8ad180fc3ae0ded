#pragma once

#include "jobmanager/planner/binder/plan_builder.h"
#include "jobmanager/planner/binder/scope.h"
#include "jobmanager/sql/ast.h"

namespace weir::planner {

// The clauses after FROM, whose rows are `input` and whose names are `scope`.
NodePtr BindSelect(const sql::Select& select, const sql::Span& span, NodePtr input,
                   const Scope& scope, PlanBuilder& builder);

}  // namespace weir::planner
