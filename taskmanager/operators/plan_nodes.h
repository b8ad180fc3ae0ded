#pragma once

#include "common/data/type_proto.h"
#include "proto/plan.pb.h"
#include "taskmanager/operators/operator.h"

namespace weir {

inline const proto::Node& NodeOf(const proto::Plan& plan, const OperatorContext& context) {
  return plan.nodes(static_cast<int>(context.node));
}

// The rows that reach one input of an operator.
struct InputShape {
  InputShape(const proto::Plan& plan, const OperatorContext& context, int input = 0) {
    const proto::Node& producer =
        plan.nodes(static_cast<int>(NodeOf(plan, context).inputs(input).node()));
    schema = FromProto(producer.output());
    updates = producer.updates();
  }

  Schema schema;
  bool updates = false;
};

}  // namespace weir
