#pragma once

#include "jobmanager/planner/binder/where.h"

namespace weir::planner {

// The clauses after FROM. Unless the scope of `from` correlates, the rows are the result as they
// are.
Subquery BindSelect(const sql::Select& select, const sql::Span& span, Relation from,
                    const SubqueryBinder& bind_subquery, PlanBuilder& builder);

}  // namespace weir::planner
