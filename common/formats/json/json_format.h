#pragma once

#include <memory>
#include <string>

#include "common/formats/format.h"
#include "common/formats/json/json_writer.h"

namespace weir {

// One JSON object per line.
std::unique_ptr<Format> MakeJsonFormat(const Schema& columns, TableOptions& options);

// For the formats built on JSON. Reads the options for writing, which start with `format` and a
// dot.
JsonStyle ReadJsonStyle(const std::string& format, TableOptions& options);

}  // namespace weir
