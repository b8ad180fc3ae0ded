#pragma once

#include <memory>

#include "taskmanager/operators/aggregate/aggregation.h"
#include "taskmanager/operators/operator.h"

namespace weir {

// The partial phase of both kinds of aggregation.
std::unique_ptr<Operator> MakePartialAggregate(Aggregation aggregation);

// The final phase of a plain GROUP BY.
std::unique_ptr<Operator> MakeGroupAggregate(Aggregation aggregation,
                                             const OperatorContext& context);

// The final phase over windows. `output` ends in the window columns.
std::unique_ptr<Operator> MakeWindowAggregate(Aggregation aggregation, Schema output,
                                              const OperatorContext& context);

}  // namespace weir
