#pragma once

#include "common/base/settings.h"
#include "jobmanager/planner/logical/plan.h"
#include "proto/plan.pb.h"

namespace weir::planner {

// From a job as it was bound to a valid physical plan.
proto::Plan PlanJob(Job job, const Settings& settings);

}  // namespace weir::planner
