#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// For the proto::Expand at `context.node`. The copies of a row follow each other, so the order of
// the output does not depend on where batches end.
std::unique_ptr<Operator> MakeExpand(const proto::Plan& plan, const OperatorContext& context);

}  // namespace weir
