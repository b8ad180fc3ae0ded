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
void AddChoices(Registry& registry);

// math/
void AddElementary(Registry& registry);
void AddRandom(Registry& registry);
void AddRounding(Registry& registry);

// text/
void AddCharacters(Registry& registry);
void AddCharsets(Registry& registry);
void AddEncodings(Registry& registry);
void AddLike(Registry& registry);
void AddPrintf(Registry& registry);
void AddRegexFunctions(Registry& registry);
void AddSimilar(Registry& registry);
void AddSplitting(Registry& registry);
void AddStringBuilding(Registry& registry);
void AddSubstrings(Registry& registry);
void AddUrls(Registry& registry);

// json/
void AddJsonConstructors(Registry& registry);
void AddJsonQueries(Registry& registry);

}  // namespace weir::expr
