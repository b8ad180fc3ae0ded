#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// For the proto::WindowAssign with SESSION windows at `context.node`.
std::unique_ptr<Operator> MakeSessionAssign(const proto::Plan& plan,
                                            const OperatorContext& context);

// For the proto::SessionAggregate there.
std::unique_ptr<Operator> MakeSessionAggregate(const proto::Plan& plan,
                                               const OperatorContext& context);

}  // namespace weir
