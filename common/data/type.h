#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weir {

using Int128 = __int128;
using UInt128 = unsigned __int128;

// In the order of proto::Type::Id.
enum class TypeId : uint8_t {
  kNull,  // Of a bare NULL, until it is coerced.
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kFloat,
  kDouble,
  kDecimal,
  kChar,
  kVarchar,
  kVarbinary,
  kDate,
  kTimestamp,
  kTimestampLtz,
  kIntervalDayTime,
  kIntervalYearMonth,
  kRow,
  kTime,
  kBinary,
  kArray,
  kMap,
  kMultiset,
};

// How values are held in memory. There are few, so each kernel has few instantiations, and most
// widening casts copy nothing.
enum class Layout : uint8_t {
  kBool,   // BOOLEAN and NULL.
  kInt64,  // All integers; DECIMAL up to 18 digits, unscaled; DATE in days; timestamps up to
           // precision 6 in microseconds; TIME in nanoseconds; intervals in milliseconds or months.
  kInt128,  // Wider decimals, unscaled; finer timestamps, in nanoseconds.
  kDouble,  // DOUBLE, and FLOAT rounded to single precision.
  kString,  // A StringRef.
  kRow,     // A column per field.
  kList,    // ARRAY, MAP and MULTISET: a ListRef into a column per field.
};

struct Field;

// A SQL type. Cheap to copy, and nullable unless made otherwise.
class Type {
 public:
  static constexpr int kMaxLength = std::numeric_limits<int32_t>::max();
  static constexpr int kMaxDecimalDigits = 38;
  static constexpr int kMaxShortDecimalDigits = 18;
  static constexpr int kMaxShortTimestampPrecision = 6;

  Type() = default;
  // For types without parameters.
  explicit Type(TypeId id) : id_(id) {}

  // These throw if a parameter is out of range.
  static Type Decimal(int precision, int scale);
  static Type Char(int length);
  static Type Varchar(int length);
  static Type Timestamp(int precision);
  static Type TimestampLtz(int precision);
  static Type String() { return Varchar(kMaxLength); }
  static Type Time(int precision);
  static Type Binary(int length);
  static Type Varbinary(int length);
  static Type Bytes() { return Varbinary(kMaxLength); }
  static Type Array(Type element);
  static Type Map(Type key, Type value);
  static Type Multiset(Type element);
  static Type Row(std::vector<Field> fields);

  TypeId id() const { return id_; }
  bool nullable() const { return nullable_; }
  int precision() const { return precision_; }  // For strings, the length.
  int scale() const { return scale_; }
  // Of a ROW. For an ARRAY its element; for a MAP its key and value; for a MULTISET its element and
  // an INT count.
  std::span<const Field> fields() const;
  Layout layout() const;

  bool IsInteger() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kBigInt; }
  bool IsFloating() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  bool IsNumeric() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kDecimal; }
  bool IsText() const { return id_ == TypeId::kChar || id_ == TypeId::kVarchar; }
  bool IsBinary() const { return id_ == TypeId::kBinary || id_ == TypeId::kVarbinary; }
  bool IsNested() const { return fields_ != nullptr; }
  bool IsTimestamp() const { return id_ == TypeId::kTimestamp || id_ == TypeId::kTimestampLtz; }

  Type WithNullable(bool nullable) const;
  Type NotNull() const { return WithNullable(false); }

  // As Flink prints it: "DECIMAL(8, 2) NOT NULL", "STRING", "ROW<`a` INT>".
  std::string ToString() const;

  friend bool operator==(const Type& left, const Type& right);

 private:
  Type(TypeId id, int precision, int scale) : id_(id), scale_(scale), precision_(precision) {}

  Type(TypeId id, std::vector<Field> fields);

  TypeId id_ = TypeId::kNull;
  bool nullable_ = true;
  int scale_ = 0;
  int precision_ = 0;
  std::shared_ptr<const std::vector<Field>> fields_;
};

struct Field {
  std::string name;
  Type type;

  friend bool operator==(const Field&, const Field&) = default;
};

// The columns of a table or a stream.
using Schema = std::vector<Field>;

struct IntegerRange {
  int64_t min;
  int64_t max;
};

// Requires an integer type.
IntegerRange RangeOf(TypeId id);

// Requires 0 <= exponent <= 38.
Int128 PowerOfTen(int exponent);

}  // namespace weir
