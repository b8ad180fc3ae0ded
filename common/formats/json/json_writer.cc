#include "common/formats/json/json_writer.h"

#include <cmath>

namespace weir {
namespace {

bool NeedsEscape(char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; }

void AppendEscape(char c, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  if (const size_t index = kSpecial.find(c); index != std::string_view::npos) {
    out += {'\\', kLetters[index]};
  } else {
    out += fmt::format("\\u{:04X}", static_cast<int>(c));
  }
}

bool IsBare(const Type& type, const Column& column, size_t row) {
  if (type.IsFloating()) return std::isfinite(column.Values<double>()[row]);
  return type.IsNumeric() || type.id() == TypeId::kBoolean;
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t plain = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!NeedsEscape(text[i])) continue;
    out += text.substr(plain, i - plain);
    AppendEscape(text[i], out);
    plain = i + 1;
  }
  out += text.substr(plain);
  out += '"';
}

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
