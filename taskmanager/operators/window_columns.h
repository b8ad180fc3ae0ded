#pragma once

#include <span>
#include <vector>

#include "common/data/batch.h"
#include "common/data/event_time.h"
#include "common/windows/window.h"
#include "common/windows/window_time.h"

namespace weir {

// Appends window_start, window_end and window_time, which are the last three columns of `output`.
// The bounds are local times, one per row.
inline void AppendWindowColumns(WindowTime& time, std::span<const EventTime> starts,
                                std::span<const EventTime> ends, const Schema& output,
                                Batch& batch) {
  const std::span<const Field> fields = std::span(output).last(3);
  std::vector<EventTime> times(ends.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    times[i] = i > 0 && ends[i] == ends[i - 1] ? times[i - 1] : time.TimeOf(ends[i]);
  }
  batch.columns.push_back(MakeTimestampColumn(fields[0].type, starts));
  batch.columns.push_back(MakeTimestampColumn(fields[1].type, ends));
  batch.columns.push_back(MakeTimestampColumn(fields[2].type, times));
}

inline void AppendWindowColumns(WindowTime& time, const Windows& windows,
                                std::span<const EventTime> ends, const Schema& output,
                                Batch& batch) {
  std::vector<EventTime> starts(ends.size());
  for (size_t i = 0; i < ends.size(); ++i) {
    starts[i] = i > 0 && ends[i] == ends[i - 1] ? starts[i - 1] : windows.StartOf(ends[i]);
  }
  AppendWindowColumns(time, starts, ends, output, batch);
}

}  // namespace weir
