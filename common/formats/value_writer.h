#pragma once

#include <cstddef>
#include <string>

#include "common/data/column.h"

namespace weir {

// How a format spells the values that have more than one spelling. The default is that of CAST.
struct ValueStyle {
  bool shortest_timestamps = false;  // No trailing zeros in the fraction of a second.
  bool shortest_decimals = false;    // As Java prints a decimal without trailing zeros: 1E+2.
  bool iso_timestamps = false;       // 'T' between date and time.
  bool zone_suffix = false;          // 'Z' after a TIMESTAMP_LTZ.
};

// Appends a value that is neither NULL nor nested, without quotes. Bytes are written in base64.
void AppendScalar(const Type& type, const Column& column, size_t row, const ValueStyle& style,
                  std::string& out);

}  // namespace weir
