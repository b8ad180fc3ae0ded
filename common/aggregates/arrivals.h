#pragma once

#include <cstddef>

#include "common/data/column.h"

namespace weir {

// The size of every arrival when it is encoded as a key.
inline constexpr size_t kArrivalKeyBytes = 9;

// Numbers for rows that have just arrived, as a BIGINT column. They ascend within a process and
// follow the wall clock, so they also ascend across restarts, with no state of their own.
ColumnPtr NumberArrivals(size_t rows);

}  // namespace weir
