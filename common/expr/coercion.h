#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/expr/expr.h"

// The implicit conversions that type rules are made of.
namespace weir::expr {

// For messages: without NOT NULL.
std::string NameOf(const Type& type);

// An integer or a DECIMAL.
inline bool IsExact(const Type& type) { return type.IsNumeric() && !type.IsFloating(); }

inline bool IsDatetime(const Type& type) {
  return type.IsTimestamp() || type.id() == TypeId::kDate;
}

inline bool IsInterval(const Type& type) {
  return type.id() == TypeId::kIntervalDayTime || type.id() == TypeId::kIntervalYearMonth;
}

// The DECIMAL that holds an exact type: an INT counts as DECIMAL(10, 0).
Type AsDecimal(const Type& type);

// TIME, TIMESTAMP or TIMESTAMP_LTZ, whichever `type` is. A DATE becomes a TIMESTAMP.
Type WithPrecision(const Type& type, int precision);

// A nested type of the same kind as `type`, made of `fields`.
Type WithFields(const Type& type, std::vector<Field> fields);

// Whether the types differ only in nullability, field names and the lengths of strings, so that a
// column of one serves as the other.
bool HasSameValues(const Type& left, const Type& right);

// Casts, unless the values would stay as they are. A literal is converted at once.
ExprPtr Coerce(const ExprPtr& operand, const Type& type);

// Coerces all to their common type and returns it, if they have one. Requires at least one.
std::optional<Type> Unify(std::span<ExprPtr> operands);

// Gives a bare NULL the type of the other operand, or INT.
void TypeBareNulls(ExprPtr& left, ExprPtr& right);

}  // namespace weir::expr
