#pragma once

#include <cstdint>

#include "proto/plan.pb.h"

namespace weir {

inline constexpr uint32_t kPlanFormatVersion = 1;

// Throws, naming the node, unless task managers can run the plan: its version is known, the graph,
// column indexes, types, windows, distributions and state ids agree, and connectors accept their
// options. Touches no outside system.
void ValidatePlan(const proto::Plan& plan);

}  // namespace weir
