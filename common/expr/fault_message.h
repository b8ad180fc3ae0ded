#pragma once

#include <span>

#include "common/expr/kernel.h"

namespace weir::expr {

// Names the call and what its arguments, `values`, hold in `row`, and says what to try.
Error FaultError(Fault fault, const Expr& call, const Schema& input,
                 std::span<const ColumnPtr> values, size_t row);

}  // namespace weir::expr
