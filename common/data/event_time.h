#pragma once

#include <span>
#include <vector>

#include "common/base/time.h"
#include "common/data/column.h"

namespace weir {

// Replaces `times` with a timestamp column's values, rounded down to milliseconds. A NULL reads as
// the epoch.
void ReadEventTimes(const Column& column, std::vector<EventTime>& times);

// Requires a timestamp type of at most microsecond precision.
ColumnPtr MakeTimestampColumn(const Type& type, std::span<const EventTime> times);

}  // namespace weir
