#pragma once

#include <string>

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// Gives each operator with state an id that says what the state means, so that a savepoint fits an
// edited job exactly where its state is still right. Must run before rules change the plan's shape.
//
// An id's first step covers the operator's source tables, windows and keys, as expressions over
// source columns, and the filters on any updating stream that feeds it. The later steps tell apart
// operators that tie: by their other filters, then by their sinks, then by their columns. Each
// aggregate call or stored column is a part of its own. The id of a scan or a sink is its table's
// name and connector.
Job NameState(const Job& job, const std::string& zone);

}  // namespace weir::planner
