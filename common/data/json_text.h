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

// In quotes, with only quotes, backslashes and control characters escaped.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace weir
