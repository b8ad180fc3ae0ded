#pragma once

#include <string>

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// Whether a value of `table.local-time-zone` is UTC under any name. Throws if it is no zone.
bool IsUtc(const std::string& zone);

// TIMESTAMP_LTZ is computed and printed in UTC only, so this throws if the job touches one under
// another zone. Must run before constants are folded.
void CheckTimeZone(const Job& job, const std::string& zone);

}  // namespace weir::planner
