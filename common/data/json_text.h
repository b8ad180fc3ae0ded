#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/data/column.h"

// Values as the JSON functions write them, which differs from the JSON format: keys are sorted,
// and timestamps are ISO 8601 without trailing zeros.
namespace weir {

// Whether AppendJsonText takes the type: no intervals, and only strings as the keys of a map.
bool HasJsonText(const Type& type);

// `type` is the plan's type for `column`, which has the right field names.
void AppendJsonText(const Type& type, const Column& column, size_t row, std::string& out);

// A well-formed JSON number as Java's BigDecimal prints it: 1e3 as 1E+3, and 1.50 as it is.
void AppendJsonNumber(std::string_view number, std::string& out);

// In quotes, with only quotes, backslashes and control characters escaped.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace weir
