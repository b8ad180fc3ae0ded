#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// For the proto::WindowJoin at `context.node`.
std::unique_ptr<Operator> MakeWindowJoin(const proto::Plan& plan, const OperatorContext& context);

}  // namespace weir
