#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Node;
}

// Writes to a table, and holds what its writer prepared until a checkpoint makes it safe to commit.
// Invariants:
//  - Every checkpoint lists all that is prepared and not yet committed, as the items of its state.
//  - So an aborted checkpoint or a lost notice drops nothing: the next one to complete covers it.
//  - Restored items come from a completed checkpoint, and are committed when the operator is built.
std::unique_ptr<Operator> MakeSinkOperator(const proto::Node& node, const OperatorContext& context);

}  // namespace weir
