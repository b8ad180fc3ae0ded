#include "common/data/type.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "common/base/error.h"

namespace weir {
namespace {

constexpr int kMaxTimestampPrecision = 9;

int Checked(int value, int least, int most, const char* what) {
  if (value < least || value > most) {
    throw Invalid("{} must be between {} and {}, not {}", what, least, most, value);
  }
  return value;
}

std::string NameOf(const Type& type) {
  switch (type.id()) {
    case TypeId::kNull:
      return "NULL";
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kTinyInt:
      return "TINYINT";
    case TypeId::kSmallInt:
      return "SMALLINT";
    case TypeId::kInt:
      return "INT";
    case TypeId::kBigInt:
      return "BIGINT";
    case TypeId::kFloat:
      return "FLOAT";
    case TypeId::kDouble:
      return "DOUBLE";
    case TypeId::kDecimal:
      return fmt::format("DECIMAL({}, {})", type.precision(), type.scale());
    case TypeId::kChar:
      return fmt::format("CHAR({})", type.precision());
    case TypeId::kVarchar:
      return type.precision() == Type::kMaxLength ? "STRING"
                                                  : fmt::format("VARCHAR({})", type.precision());
    case TypeId::kVarbinary:
      return type.precision() == Type::kMaxLength ? "BYTES"
                                                  : fmt::format("VARBINARY({})", type.precision());
    case TypeId::kBinary:
      return fmt::format("BINARY({})", type.precision());
    case TypeId::kTime:
      return fmt::format("TIME({})", type.precision());
    case TypeId::kArray:
      return fmt::format("ARRAY<{}>", type.fields()[0].type.ToString());
    case TypeId::kMultiset:
      return fmt::format("MULTISET<{}>", type.fields()[0].type.ToString());
    case TypeId::kMap:
      return fmt::format("MAP<{}, {}>", type.fields()[0].type.ToString(),
                         type.fields()[1].type.ToString());
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTimestamp:
      return fmt::format("TIMESTAMP({})", type.precision());
    case TypeId::kTimestampLtz:
      return fmt::format("TIMESTAMP_LTZ({})", type.precision());
    case TypeId::kIntervalDayTime:
      return "INTERVAL DAY TO SECOND";
    case TypeId::kIntervalYearMonth:
      return "INTERVAL YEAR TO MONTH";
    case TypeId::kRow:
      break;
  }
  const auto append_field = [](std::string* out, const Field& field) {
    *out += fmt::format("`{}` {}", absl::StrReplaceAll(field.name, {{"`", "``"}}),
                        field.type.ToString());
  };
  return fmt::format("ROW<{}>", absl::StrJoin(type.fields(), ", ", append_field));
}

template <typename T>
constexpr IntegerRange kRangeOf = {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

}  // namespace

Type Type::Decimal(int precision, int scale) {
  Checked(precision, 1, kMaxDecimalDigits, "the precision of a DECIMAL");
  return {TypeId::kDecimal, precision, Checked(scale, 0, precision, "the scale of this DECIMAL")};
}

// The literal '' is a CHAR(0).
Type Type::Char(int length) {
  return {TypeId::kChar, Checked(length, 0, kMaxLength, "the length of a CHAR"), 0};
}

Type Type::Varchar(int length) {
  return {TypeId::kVarchar, Checked(length, 0, kMaxLength, "the length of a VARCHAR"), 0};
}

Type Type::Timestamp(int precision) {
  return {TypeId::kTimestamp,
          Checked(precision, 0, kMaxTimestampPrecision, "the precision of a TIMESTAMP"), 0};
}

Type Type::TimestampLtz(int precision) {
  return {TypeId::kTimestampLtz,
          Checked(precision, 0, kMaxTimestampPrecision, "the precision of a TIMESTAMP_LTZ"), 0};
}

Type Type::Time(int precision) {
  return {TypeId::kTime, Checked(precision, 0, kMaxTimestampPrecision, "the precision of a TIME"),
          0};
}

Type Type::Binary(int length) {
  return {TypeId::kBinary, Checked(length, 0, kMaxLength, "the length of a BINARY"), 0};
}

Type Type::Varbinary(int length) {
  return {TypeId::kVarbinary, Checked(length, 0, kMaxLength, "the length of a VARBINARY"), 0};
}

Type::Type(TypeId id, std::vector<Field> fields)
    : id_(id), fields_(std::make_shared<const std::vector<Field>>(std::move(fields))) {}

Type Type::Array(Type element) { return {TypeId::kArray, {{"element", std::move(element)}}}; }

Type Type::Map(Type key, Type value) {
  return {TypeId::kMap, {{"key", std::move(key)}, {"value", std::move(value)}}};
}

Type Type::Multiset(Type element) {
  return {TypeId::kMultiset,
          {{"element", std::move(element)}, {"count", Type(TypeId::kInt).NotNull()}}};
}

Type Type::Row(std::vector<Field> fields) { return {TypeId::kRow, std::move(fields)}; }

std::span<const Field> Type::fields() const {
  return fields_ ? std::span<const Field>(*fields_) : std::span<const Field>();
}

Layout Type::layout() const {
  switch (id_) {
    case TypeId::kNull:
    case TypeId::kBoolean:
      return Layout::kBool;
    case TypeId::kFloat:
    case TypeId::kDouble:
      return Layout::kDouble;
    case TypeId::kDecimal:
      return precision_ <= kMaxShortDecimalDigits ? Layout::kInt64 : Layout::kInt128;
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return precision_ <= kMaxShortTimestampPrecision ? Layout::kInt64 : Layout::kInt128;
    case TypeId::kChar:
    case TypeId::kVarchar:
    case TypeId::kBinary:
    case TypeId::kVarbinary:
      return Layout::kString;
    case TypeId::kArray:
    case TypeId::kMap:
    case TypeId::kMultiset:
      return Layout::kList;
    case TypeId::kRow:
      return Layout::kRow;
    default:
      return Layout::kInt64;
  }
}

Type Type::WithNullable(bool nullable) const {
  Type type = *this;
  type.nullable_ = nullable;
  return type;
}

std::string Type::ToString() const { return NameOf(*this) + (nullable_ ? "" : " NOT NULL"); }

bool operator==(const Type& left, const Type& right) {
  return left.id_ == right.id_ && left.nullable_ == right.nullable_ &&
         left.precision_ == right.precision_ && left.scale_ == right.scale_ &&
         (left.fields_ == right.fields_ || std::ranges::equal(left.fields(), right.fields()));
}

IntegerRange RangeOf(TypeId id) {
  switch (id) {
    case TypeId::kTinyInt:
      return kRangeOf<int8_t>;
    case TypeId::kSmallInt:
      return kRangeOf<int16_t>;
    case TypeId::kInt:
      return kRangeOf<int32_t>;
    default:
      return kRangeOf<int64_t>;
  }
}

Int128 PowerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, Type::kMaxDecimalDigits + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers[exponent];
}

}  // namespace weir
