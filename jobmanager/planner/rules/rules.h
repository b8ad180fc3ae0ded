// Rewrites of the logical plan. Each keeps the job's results, and takes time in proportion to the
// plan as a graph, not as a tree.
#pragma once

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// Makes equal subplans one, whatever their columns are called.
Job ShareSubplans(const Job& job);

// Keeps only the columns, ROW fields, aggregate calls and watermarks that some sink depends on.
Job PruneColumns(const Job& job);

// Folds constants, joins neighbouring Calcs, and removes those that do nothing.
Job SimplifyCalcs(const Job& job, const EvaluationContext& context);

}  // namespace weir::planner
