#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/data/column.h"
#include "common/data/json_text.h"
#include "common/formats/value_writer.h"

namespace weir {

// The default is that of `--output json`: decimals and timestamps with exactly their declared
// digits.
struct JsonStyle {
  enum class NullKey : uint8_t { kLiteral, kDrop, kFail };

  ValueStyle values;
  bool omit_null_fields = false;
  NullKey null_key = NullKey::kLiteral;  // Of a map.
  std::string null_key_literal = "null";
};

// `type` is the plan's type for the column, and gives the names of a ROW's fields.
void AppendJsonValue(const Type& type, const Column& column, size_t row, std::string& out,
                     const JsonStyle& style = {});

// Appends one row of `columns` as an object with the names of `fields`.
void AppendJsonObject(std::span<const Field> fields, std::span<const ColumnPtr> columns, size_t row,
                      std::string& out, const JsonStyle& style = {});

}  // namespace weir
