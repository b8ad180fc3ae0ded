#pragma once

#include <span>
#include <vector>

#include "common/data/batch.h"
#include "common/data/event_time.h"
#include "common/windows/window.h"

namespace weir {

// Appends window_start, window_end and window_time, which are the last three columns of `output`,
// for the window that ends at ends[i] in row i.
inline void AppendWindowColumns(const Windows& windows, std::span<const EventTime> ends,
                                const Schema& output, Batch& batch) {
  const std::span<const Field> fields = std::span(output).last(3);
  std::vector<EventTime> times(ends.size());
  for (size_t i = 0; i < ends.size(); ++i) times[i] = windows.StartOf(ends[i]);
  batch.columns.push_back(MakeTimestampColumn(fields[0].type, times));
  batch.columns.push_back(MakeTimestampColumn(fields[1].type, ends));
  for (size_t i = 0; i < ends.size(); ++i) times[i] = Windows::LastInstant(ends[i]);
  batch.columns.push_back(MakeTimestampColumn(fields[2].type, times));
}

}  // namespace weir
