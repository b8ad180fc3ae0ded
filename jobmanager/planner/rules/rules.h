// Rewrites of the logical plan. Each keeps the job's results, and takes time in proportion to the
// plan as a graph, not as a tree.
#pragma once

#include "common/base/settings.h"
#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// Applies table.exec.emit.* and table.exec.late-rows.path to window aggregations. Must be the
// first.
Job ApplyWindowSettings(const Job& job, const Settings& settings);

// Turns the equalities between the two sides of each join into its keys.
Job ExtractJoinKeys(const Job& job);

// Deals the values of each COUNT(DISTINCT) into buckets, which count in different subtasks. Must
// run before the columns that aggregations read are pruned.
Job SpreadDistinctCounts(const Job& job, const Settings& settings);

// Makes equal subplans one, whatever their columns are called.
Job ShareSubplans(const Job& job);

// Keeps only the columns, ROW fields, aggregate calls and watermarks that some sink depends on.
Job PruneColumns(const Job& job);

// Folds constants, joins neighbouring Calcs, and removes those that do nothing.
Job SimplifyCalcs(const Job& job, const EvaluationContext& context);

}  // namespace weir::planner
