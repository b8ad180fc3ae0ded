#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// The operator for `context.node`, which must not be a Scan. The plan has passed ValidatePlan.
std::unique_ptr<Operator> MakeOperator(const proto::Plan& plan, const OperatorContext& context);

// The same for a Scan.
std::unique_ptr<SourceOperator> MakeSourceOperator(const proto::Plan& plan,
                                                   const OperatorContext& context);

}  // namespace weir
