#pragma once

#include "common/expr/expr.h"
#include "proto/plan.pb.h"

namespace weir {

proto::Expr ToProto(const Expr& expr);

// Throws unless the message is a well-typed expression over `input`.
ExprPtr FromProto(const proto::Expr& expr, const Schema& input);

}  // namespace weir
