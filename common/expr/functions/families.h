#pragma once

#include "common/expr/function.h"

namespace weir::expr {

void AddArithmetic(Registry& registry);
void AddDecimalArithmetic(Registry& registry);
void AddTemporal(Registry& registry);
void AddBucket(Registry& registry);
void AddComparisons(Registry& registry);
void AddLogic(Registry& registry);
void AddRows(Registry& registry);
void AddStrings(Registry& registry);

}  // namespace weir::expr
