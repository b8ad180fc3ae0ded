#pragma once

#include "common/expr/context.h"
#include "common/expr/kernel.h"

// Each returns null if there is no such cast. With `null_on_fault` it is TRY_CAST.
namespace weir::expr {

// Between any two types.
StrictKernelPtr CastKernel(const Type& from, const Type& to, bool null_on_fault,
                           const EvaluationContext& context);

// To a ROW or a collection, from another type than NULL.
StrictKernelPtr NestedCast(const Type& from, const Type& to, bool null_on_fault,
                           const EvaluationContext& context);

}  // namespace weir::expr
