#include "common/formats/json/json_writer.h"

#include <cmath>

namespace weir {
namespace {

bool IsBare(const Type& type, const Column& column, size_t row) {
  if (type.IsFloating()) return std::isfinite(column.Values<double>()[row]);
  return type.IsNumeric() || type.id() == TypeId::kBoolean;
}

}  // namespace

void AppendJsonValue(const Type& type, const Column& column, size_t row, std::string& out,
                     const JsonStyle& style) {
  if (column.IsNull(row) || type.id() == TypeId::kNull) {
    out += "null";
  } else if (type.id() == TypeId::kRow) {
    AppendJsonObject(type.fields(), column.fields(), row, out, style);
  } else if (type.IsText()) {
    AppendJsonString(column.Values<StringRef>()[row].view(), out);
  } else {
    const bool bare = IsBare(type, column, row);
    if (!bare) out += '"';
    AppendScalar(type, column, row, style.values, out);
    if (!bare) out += '"';
  }
}

void AppendJsonObject(std::span<const Field> fields, std::span<const ColumnPtr> columns, size_t row,
                      std::string& out, const JsonStyle& style) {
  out += '{';
  const size_t start = out.size();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (style.omit_null_fields && columns[i]->IsNull(row)) continue;
    if (out.size() > start) out += ',';
    AppendJsonString(fields[i].name, out);
    out += ':';
    AppendJsonValue(fields[i].type, *columns[i], row, out, style);
  }
  out += '}';
}

}  // namespace weir
