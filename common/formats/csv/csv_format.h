#pragma once

#include <memory>

#include "common/formats/format.h"

namespace weir {

std::unique_ptr<Format> MakeCsvFormat(const Schema& columns, TableOptions& options);

}  // namespace weir
