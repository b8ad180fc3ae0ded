#include "common/data/event_time.h"

namespace weir {
namespace {

constexpr int64_t kMicrosPerMilli = 1'000;
constexpr int64_t kNanosPerMilli = 1'000'000;

template <typename T, int64_t kPerMilli>
void RoundDown(const Column& column, std::vector<EventTime>& times) {
  const auto values = column.Values<T>();
  for (size_t row = 0; row < values.size(); ++row) {
    const T millis = values[row] / kPerMilli - (values[row] % kPerMilli < 0);
    times[row] = EventTime(Duration(static_cast<int64_t>(millis)));
  }
}

}  // namespace

void ReadEventTimes(const Column& column, std::vector<EventTime>& times) {
  times.resize(column.size());
  if (column.layout() == Layout::kInt64) {
    RoundDown<int64_t, kMicrosPerMilli>(column, times);
  } else {
    RoundDown<Int128, kNanosPerMilli>(column, times);
  }
}

ColumnPtr MakeTimestampColumn(const Type& type, std::span<const EventTime> times) {
  WEIR_CHECK(type.layout() == Layout::kInt64);
  auto column = Column::Make(type, times.size());
  const auto values = column->MutableValues<int64_t>();
  for (size_t row = 0; row < times.size(); ++row) {
    values[row] = times[row].time_since_epoch().count() * kMicrosPerMilli;
  }
  return column;
}

}  // namespace weir
