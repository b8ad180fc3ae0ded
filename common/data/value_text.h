#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/data/column.h"

namespace weir {

// Sets a row that is still zero from text, as CAST and the formats read it. Returns false, and
// leaves the row alone, if the text is no value of the column's type or does not fit it. Blanks
// around anything but a string are ignored; a string is copied whatever its declared length.
using ValueParser = bool (*)(std::string_view text, Column& column, size_t row);

// Requires a type other than ROW.
ValueParser ParserFor(const Type& type);

// Appends a value as CAST to STRING writes it, so that ParserFor reads it back: decimals and
// timestamps with exactly their declared digits, floats as Java prints them. NULL is "NULL".
void AppendText(const Column& column, size_t row, std::string& out);

}  // namespace weir
