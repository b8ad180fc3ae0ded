#pragma once

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// Gives each operator with state an id that says what the state means, so that a savepoint fits an
// edited job exactly where its state is still right. Must run before rules change the plan's shape.
//
// An aggregation's id covers its source tables, windows and keys, as expressions over source
// columns, and the filters on any updating stream that feeds it. Each call is a part of its own.
// Aggregations that tie are told apart by their other filters, then by their sinks, then by their
// calls. The id of a scan or a sink is its table's name and connector.
//
// Ids and parts are stored in savepoints: a change to how they are spelled orphans existing state.
Job NameState(const Job& job);

}  // namespace weir::planner
