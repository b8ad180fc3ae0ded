#include "common/formats/json/json_writer.h"

#include <cmath>

namespace weir {
namespace {

bool IsBare(const Type& type, const Column& column, size_t row) {
  if (type.IsFloating()) return std::isfinite(column.Values<double>()[row]);
  return type.IsNumeric() || type.id() == TypeId::kBoolean;
}

void AppendArray(const Type& type, const Column& column, size_t row, std::string& out,
                 const JsonStyle& style) {
  const ListRef list = column.Values<ListRef>()[row];
  out += '[';
  for (RowIndex i = list.begin; i < list.end(); ++i) {
    if (i > list.begin) out += ',';
    AppendJsonValue(type.fields()[0].type, *column.fields()[0], i, out, style);
  }
  out += ']';
}

// A key that is not a string is written as one.
void AppendKey(const Type& type, const Column& keys, size_t row, std::string& out,
               const JsonStyle& style) {
  if (keys.IsNull(row)) {
    if (style.null_key == JsonStyle::NullKey::kFail) {
      throw Invalid(
          "JSON cannot hold a map with a NULL key; set the format's option 'map-null-key.mode' to "
          "'DROP' or 'LITERAL'");
    }
    return AppendJsonString(style.null_key_literal, out);
  }
  const size_t start = out.size();
  AppendJsonValue(type, keys, row, out, style);
  if (out[start] == '"') return;
  const std::string bare = out.substr(start);
  out.resize(start);
  AppendJsonString(bare, out);
}

void AppendMap(const Type& type, const Column& column, size_t row, std::string& out,
               const JsonStyle& style) {
  const ListRef list = column.Values<ListRef>()[row];
  const Column& keys = *column.fields()[0];
  out += '{';
  const size_t start = out.size();
  for (RowIndex i = list.begin; i < list.end(); ++i) {
    if (keys.IsNull(i) && style.null_key == JsonStyle::NullKey::kDrop) continue;
    if (out.size() > start) out += ',';
    AppendKey(type.fields()[0].type, keys, i, out, style);
    AppendJsonValue(type.fields()[1].type, *column.fields()[1], i, out += ':', style);
  }
  out += '}';
}

}  // namespace

void AppendJsonValue(const Type& type, const Column& column, size_t row, std::string& out,
                     const JsonStyle& style) {
  if (column.IsNull(row) || type.id() == TypeId::kNull) {
    out += "null";
  } else if (type.id() == TypeId::kRow) {
    AppendJsonObject(type.fields(), column.fields(), row, out, style);
  } else if (type.id() == TypeId::kArray) {
    AppendArray(type, column, row, out, style);
  } else if (type.IsNested()) {
    AppendMap(type, column, row, out, style);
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
