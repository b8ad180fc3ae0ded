#pragma once

#include "common/base/settings.h"
#include "jobmanager/planner/logical/plan.h"
#include "proto/plan.pb.h"

namespace weir::planner {

// Chooses phases, distributions and parallelism, and has connectors check their tables.
proto::Plan MakePhysicalPlan(const Job& job, const Settings& settings);

}  // namespace weir::planner
