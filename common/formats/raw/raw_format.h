#pragma once

#include <memory>

#include "common/formats/format.h"

namespace weir {

// Each line is the value of the table's one column, of text or bytes.
std::unique_ptr<Format> MakeRawFormat(const Schema& columns, TableOptions& options);

}  // namespace weir
