#pragma once

#include <memory>

#include "taskmanager/operators/operator.h"

namespace weir {

namespace proto {
class Calc;
class WindowAssign;
}  // namespace proto

// The operators that keep nothing from one batch to the next. proto/plan.proto describes them.
std::unique_ptr<Operator> MakeCalc(const proto::Calc& calc, const Schema& input,
                                   const OperatorContext& context);
std::unique_ptr<Operator> MakeUnion();
std::unique_ptr<Operator> MakeWindowAssign(const proto::WindowAssign& assign, Schema output,
                                           const OperatorContext& context);
std::unique_ptr<Operator> MakeCollect(const OperatorContext& context);

}  // namespace weir
