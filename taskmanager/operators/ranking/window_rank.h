#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Plan;
}

// Top-N and deduplication within each window, for the proto::WindowRank at `context.node`.
std::unique_ptr<Operator> MakeWindowRank(const proto::Plan& plan, const OperatorContext& context);

}  // namespace weir
