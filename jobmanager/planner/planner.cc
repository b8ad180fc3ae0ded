#include "jobmanager/planner/planner.h"

#include "common/expr/context.h"
#include "jobmanager/planner/physical/physical_plan.h"
#include "jobmanager/planner/plan_validation.h"
#include "jobmanager/planner/rules/rules.h"
#include "jobmanager/planner/state_identity.h"

namespace weir::planner {

proto::Plan PlanJob(Job job, const Settings& settings) {
  job = ApplyWindowSettings(job, settings);
  job = ExtractJoinKeys(job);
  job = ShareSubplans(job);
  // Machines call it UTC, Etc/UTC or GMT, and a savepoint must move between them.
  job = NameState(job, TimeZone::Of(settings).IsUtc() ? "UTC" : TimeZone::NameOf(settings));
  job = SpreadDistinctCounts(job, settings);
  job = PruneColumns(job);
  job = SimplifyCalcs(job, EvaluationContext(TimeZone::Of(settings)));
  // Queries that were written differently may be equal by now.
  job = ShareSubplans(job);
  proto::Plan plan = MakePhysicalPlan(job, settings);
  ValidatePlan(plan);
  return plan;
}

}  // namespace weir::planner
