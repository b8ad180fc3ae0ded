#include "common/expr/coercion.h"

#include <algorithm>

namespace weir {
namespace {

using expr::AsDecimal;

Type CommonNumericType(const Type& left, const Type& right) {
  // The ids ascend from TINYINT to DOUBLE.
  const TypeId highest = std::max(left.id(), right.id());
  if (highest != TypeId::kDecimal) return Type(highest);
  if (left.IsFloating() || right.IsFloating()) return Type(TypeId::kDouble);
  const int whole = std::max(AsDecimal(left).precision() - left.scale(),
                             AsDecimal(right).precision() - right.scale());
  const int scale =
      std::min(std::max(left.scale(), right.scale()), Type::kMaxDecimalDigits - whole);
  return Type::Decimal(whole + scale, scale);
}

std::optional<Type> CommonNestedType(const Type& left, const Type& right) {
  if (left.fields().size() != right.fields().size()) return std::nullopt;
  std::vector<Field> fields;
  for (size_t i = 0; i < left.fields().size(); ++i) {
    const auto type = CommonType(left.fields()[i].type, right.fields()[i].type);
    if (!type) return std::nullopt;
    fields.push_back({left.fields()[i].name, *type});
  }
  return expr::WithFields(left, std::move(fields));
}

std::optional<Type> CommonTypeOfValues(const Type& left, const Type& right) {
  if (left.id() == TypeId::kNull) return right;
  if (right.id() == TypeId::kNull || left.NotNull() == right.NotNull()) return left;
  if (left.IsNumeric() && right.IsNumeric()) return CommonNumericType(left, right);
  const int precision = std::max(left.precision(), right.precision());
  if (left.IsText() && right.IsText()) return Type::Varchar(std::max(precision, 1));
  if (left.IsBinary() && right.IsBinary()) return Type::Varbinary(std::max(precision, 1));
  if (expr::IsDatetime(left) && expr::IsDatetime(right)) {
    // Instants, since a wall clock would confuse the two passes of a repeated hour.
    return expr::WithPrecision(left.id() == TypeId::kTimestampLtz ? left : right, precision);
  }
  if (left.id() != right.id()) return std::nullopt;
  if (left.IsNested()) return CommonNestedType(left, right);
  return left.precision() == precision ? left : right;
}

bool AllFields(const Type& left, const Type& right, bool (*related)(const Type&, const Type&)) {
  return std::ranges::equal(left.fields(), right.fields(), related, &Field::type, &Field::type);
}

}  // namespace

std::optional<Type> CommonType(const Type& left, const Type& right) {
  const auto common = CommonTypeOfValues(left, right);
  if (!common) return std::nullopt;
  return common->WithNullable(left.nullable() || right.nullable());
}

bool IsAssignable(const Type& from, const Type& to) {
  if (from.id() == TypeId::kNull) return true;
  if (from.IsNumeric() && to.IsNumeric()) {
    return from.id() <= to.id() || (from.id() == TypeId::kDecimal && to.IsFloating());
  }
  if (from.IsText()) return to.id() == TypeId::kVarchar || to.id() == from.id();
  if (from.IsBinary()) return to.id() == TypeId::kVarbinary || to.id() == from.id();
  if (from.IsTimestamp() && to.IsTimestamp()) return true;
  if (from.id() == TypeId::kTimestamp) return to.id() == TypeId::kDate || to.id() == TypeId::kTime;
  return from.id() == to.id() && AllFields(from, to, IsAssignable);
}

namespace expr {

std::string NameOf(const Type& type) { return type.WithNullable(true).ToString(); }

Type AsDecimal(const Type& type) {
  if (!type.IsInteger()) return type;
  int digits = 1;
  while (PowerOfTen(digits) <= RangeOf(type.id()).max) ++digits;
  return Type::Decimal(digits, 0);
}

Type WithPrecision(const Type& type, int precision) {
  if (type.id() == TypeId::kTime) return Type::Time(precision);
  return type.id() == TypeId::kTimestampLtz ? Type::TimestampLtz(precision)
                                            : Type::Timestamp(precision);
}

Type WithFields(const Type& type, std::vector<Field> fields) {
  switch (type.id()) {
    case TypeId::kArray:
      return Type::Array(fields[0].type);
    case TypeId::kMultiset:
      return Type::Multiset(fields[0].type);
    case TypeId::kMap:
      return Type::Map(fields[0].type, fields[1].type);
    default:
      return Type::Row(std::move(fields));
  }
}

bool HasSameValues(const Type& left, const Type& right) {
  if ((left.IsText() && right.IsText()) || (left.IsBinary() && right.IsBinary())) return true;
  if (left.id() != right.id()) return false;
  if (left.IsNested()) return AllFields(left, right, HasSameValues);
  return left.NotNull() == right.NotNull();
}

ExprPtr Coerce(const ExprPtr& operand, const Type& type) {
  if (HasSameValues(operand->type, type)) return operand;
  const ExprPtr cast = Cast(operand, type);
  return operand->kind == Expr::Kind::kLiteral ? FoldConstants(cast) : cast;
}

std::optional<Type> Unify(std::span<ExprPtr> operands) {
  std::optional<Type> common = operands.front()->type;
  for (const ExprPtr& operand : operands) {
    common = CommonType(*common, operand->type);
    if (!common) return std::nullopt;
  }
  for (ExprPtr& operand : operands) operand = Coerce(operand, *common);
  return common;
}

void TypeBareNulls(ExprPtr& left, ExprPtr& right) {
  if (left->type.id() == TypeId::kNull) {
    left = NullLiteral(right->type.id() == TypeId::kNull ? Type(TypeId::kInt) : right->type);
  }
  if (right->type.id() == TypeId::kNull) right = NullLiteral(left->type);
}

}  // namespace expr
}  // namespace weir
