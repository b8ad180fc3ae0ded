#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "common/expr/expr.h"
#include "common/expr/program.h"
#include "tests/support/batches.h"

namespace weir::testing {

inline const Type kBoolean(TypeId::kBoolean);
inline const Type kTinyInt(TypeId::kTinyInt);
inline const Type kInt(TypeId::kInt);
inline const Type kBigInt(TypeId::kBigInt);
inline const Type kFloat(TypeId::kFloat);
inline const Type kDouble(TypeId::kDouble);
inline const Type kDate(TypeId::kDate);
inline const Type kMillis(TypeId::kIntervalDayTime);
inline const Type kMonths(TypeId::kIntervalYearMonth);
inline const Type kString = Type::String();

inline ExprPtr Int(int value) { return Literal(std::to_string(value), kInt); }

inline std::vector<std::string> Evaluate(const Schema& schema, const ExprPtr& expr,
                                         const Batch& batch, const ExprPtr& filter = nullptr) {
  return RowsOf(Program(schema, {&expr, 1}, filter, EvaluationContext(TimeZone())).Run(batch));
}

// What `action` returns, or else "error: " and the message that it throws.
template <typename Action>
std::string Outcome(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

}  // namespace weir::testing
