#pragma once

#include <memory>

#include "common/formats/format.h"

namespace weir {

// One JSON object per line.
std::unique_ptr<Format> MakeJsonFormat(const Schema& columns, TableOptions& options);

}  // namespace weir
