#include "common/data/value_text.h"

#include "common/data/number_text.h"
#include "common/data/time_text.h"

namespace weir {
namespace {

template <typename T, bool (*Parse)(std::string_view, T&)>
bool ParsePlain(std::string_view text, Column& column, size_t row) {
  return Parse(text, column.MutableValues<T>()[row]);
}

template <typename Integer>
bool ParseBounded(std::string_view text, Column& column, size_t row) {
  using Limits = std::numeric_limits<Integer>;
  return ParseInteger(text, {Limits::min(), Limits::max()}, column.MutableValues<int64_t>()[row]);
}

template <typename T>
bool ParseUnscaled(std::string_view text, Column& column, size_t row) {
  Int128 value = 0;
  if (!ParseDecimal(text, column.type().precision(), column.type().scale(), value)) return false;
  column.MutableValues<T>()[row] = static_cast<T>(value);
  return true;
}

template <typename Ticks>
bool ParseTicks(std::string_view text, Column& column, size_t row) {
  return ParseTimestamp(text, column.type().precision(), column.MutableValues<Ticks>()[row]);
}

bool ParseTimeOfDay(std::string_view text, Column& column, size_t row) {
  return ParseTime(text, column.type().precision(), column.MutableValues<int64_t>()[row]);
}

bool CopyString(std::string_view text, Column& column, size_t row) {
  column.MutableValues<StringRef>()[row] = column.Store(text);
  return true;
}

bool ParseNothing(std::string_view, Column&, size_t) { return false; }

void AppendRow(const Column& column, size_t row, std::string& out) {
  out += '(';
  for (size_t i = 0; i < column.fields().size(); ++i) {
    if (i > 0) out += ", ";
    AppendText(*column.fields()[i], row, out);
  }
  out += ')';
}

void AppendList(const Column& column, size_t row, std::string& out) {
  const bool array = column.type().id() == TypeId::kArray;
  const ListRef list = column.Values<ListRef>()[row];
  out += array ? '[' : '{';
  for (RowIndex i = list.begin; i < list.end(); ++i) {
    if (i > list.begin) out += ", ";
    AppendText(*column.fields()[0], i, out);
    if (!array) AppendText(*column.fields()[1], i, out += '=');
  }
  out += array ? ']' : '}';
}

}  // namespace

ValueParser ParserFor(const Type& type) {
  const bool wide = type.layout() == Layout::kInt128;
  switch (type.id()) {
    case TypeId::kNull:
      return ParseNothing;
    case TypeId::kBoolean:
      return ParsePlain<bool, ParseBoolean>;
    case TypeId::kTinyInt:
      return ParseBounded<int8_t>;
    case TypeId::kSmallInt:
      return ParseBounded<int16_t>;
    case TypeId::kInt:
      return ParseBounded<int32_t>;
    case TypeId::kBigInt:
      return ParseBounded<int64_t>;
    case TypeId::kFloat:
      return ParsePlain<double, ParseFloat>;
    case TypeId::kDouble:
      return ParsePlain<double, ParseDouble>;
    case TypeId::kDecimal:
      return wide ? ParseUnscaled<Int128> : ParseUnscaled<int64_t>;
    case TypeId::kChar:
    case TypeId::kVarchar:
    case TypeId::kBinary:
    case TypeId::kVarbinary:
      return CopyString;
    case TypeId::kDate:
      return ParsePlain<int64_t, ParseDate>;
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      return wide ? ParseTicks<Int128> : ParseTicks<int64_t>;
    case TypeId::kIntervalDayTime:
      return ParsePlain<int64_t, ParseDayTimeInterval>;
    case TypeId::kIntervalYearMonth:
      return ParsePlain<int64_t, ParseYearMonthInterval>;
    case TypeId::kTime:
      return ParseTimeOfDay;
    case TypeId::kRow:
    case TypeId::kArray:
    case TypeId::kMap:
    case TypeId::kMultiset:
      break;
  }
  FailCheck("!type.IsNested()", __FILE__, __LINE__);
}

void AppendText(const Column& column, size_t row, std::string& out) {
  const Type& type = column.type();
  const bool wide = column.layout() == Layout::kInt128;
  const auto narrow = [&] { return column.Values<int64_t>()[row]; };
  switch (column.IsNull(row) ? TypeId::kNull : type.id()) {
    case TypeId::kNull:
      out += "NULL";
      return;
    case TypeId::kBoolean:
      out += column.Values<bool>()[row] ? "TRUE" : "FALSE";
      return;
    case TypeId::kTinyInt:
    case TypeId::kSmallInt:
    case TypeId::kInt:
    case TypeId::kBigInt:
      return AppendInteger(narrow(), out);
    case TypeId::kFloat:
      return AppendFloat(static_cast<float>(column.Values<double>()[row]), out);
    case TypeId::kDouble:
      return AppendDouble(column.Values<double>()[row], out);
    case TypeId::kDecimal:
      return AppendDecimal(wide ? column.Values<Int128>()[row] : narrow(), type.scale(), out);
    case TypeId::kChar:
    case TypeId::kVarchar:
    case TypeId::kBinary:
    case TypeId::kVarbinary:
      out += column.Values<StringRef>()[row].view();
      return;
    case TypeId::kDate:
      return AppendDate(narrow(), out);
    case TypeId::kTimestamp:
    case TypeId::kTimestampLtz:
      if (wide) return AppendTimestamp(column.Values<Int128>()[row], type.precision(), out);
      return AppendTimestamp(narrow(), type.precision(), out);
    case TypeId::kIntervalDayTime:
      return AppendDayTimeInterval(narrow(), out);
    case TypeId::kIntervalYearMonth:
      return AppendYearMonthInterval(narrow(), out);
    case TypeId::kRow:
      return AppendRow(column, row, out);
    case TypeId::kArray:
    case TypeId::kMap:
    case TypeId::kMultiset:
      return AppendList(column, row, out);
    case TypeId::kTime:
      return AppendTime(narrow(), type.precision(), out);
  }
}

}  // namespace weir
