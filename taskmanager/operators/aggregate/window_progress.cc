#include "taskmanager/operators/aggregate/window_progress.h"

#include <algorithm>

namespace weir {

WindowProgress::WindowProgress(const Aggregation& aggregation, const OperatorContext& context)
    : aggregation_(aggregation),
      windows_(aggregation.windows.value()),
      state_(*context.state),
      clock_(*context.clock),
      late_rows_(*context.late_rows),
      time_(aggregation.time_base, *context.settings) {}

void WindowProgress::OnWatermark(EventTime watermark) {
  if (!aggregation_.by_clock) Advance(watermark);
}

void WindowProgress::ReadClock() {
  if (!aggregation_.by_clock) return;
  const EventTime now = std::chrono::floor<Duration>(clock_.WallTime());
  Advance(now - Duration(1));
  arrival_slice_end_ = windows_.SliceEnd(time_.ToLocal(now));
}

void WindowProgress::Advance(EventTime watermark) {
  if (watermark <= watermark_) return;
  watermark_ = watermark;
  state_.AdvanceWatermark(watermark);
  closed_ = time_.LocalWatermark(watermark);
  expired_ = ExpiredAt(watermark);
}

EventTime WindowProgress::ExpiredAt(EventTime watermark) {
  if (watermark == kEndOfTime) return watermark;
  return time_.LocalWatermark(watermark - aggregation_.allowed_lateness());
}

EventTime WindowProgress::ExpiredIn(KeyGroup group) {
  const EventTime watermark = state_.WatermarkOf(group);
  return watermark == watermark_ ? expired_ : ExpiredAt(watermark);
}

bool WindowProgress::HasClosed(EventTime end, KeyGroup group) {
  const EventTime watermark = state_.WatermarkOf(group);
  return Windows::LastInstant(end) <=
         (watermark == watermark_ ? closed_ : time_.LocalWatermark(watermark));
}

const WindowProgress::Range& WindowProgress::WindowsOver(EventTime slice_end) {
  if (slice_end != last_slice_end_) {
    const EventTime instant = Windows::LastInstant(slice_end);
    last_slice_end_ = slice_end;
    last_windows_ = {windows_.FirstEnd(instant), windows_.LastEnd(instant)};
  }
  return last_windows_;
}

std::optional<WindowProgress::Range> WindowProgress::Place(Partial& partial, KeyGroup group) {
  const EventTime expired = ExpiredIn(group);
  if (aggregation_.by_clock) {
    // The clock may have been set back, or be behind that of an earlier run.
    partial.slice_end = Windows::LastInstant(arrival_slice_end_) > expired
                            ? arrival_slice_end_
                            : windows_.SliceEnd(expired + Duration(1));
  }
  const Range all = partial.one_window ? Range{partial.slice_end, partial.slice_end}
                                       : WindowsOver(partial.slice_end);
  if (all.last < all.first) return std::nullopt;
  if (expired < Windows::LastInstant(all.first)) return all;
  if (expired < Windows::LastInstant(all.last)) {
    return Range{windows_.FirstEnd(expired + Duration(1)), all.last, false};
  }
  late_rows_ += partial.rows;
  return std::nullopt;
}

bool WindowProgress::IsLate(EventTime time, KeyGroup group) {
  const EventTime expired = ExpiredIn(group);
  if (time > expired || aggregation_.by_clock) return false;
  const Range& all = WindowsOver(windows_.SliceEnd(time));
  return all.first <= all.last && Windows::LastInstant(all.last) <= expired;
}

EventTime WindowProgress::WakeUpTimeFor(EventTime last_instant) {
  if (!aggregation_.by_clock || last_instant == kEndOfTime) return kEndOfTime;
  return time_.ClosingWatermark(last_instant + Duration(1)) + Duration(1);
}

EventTime WindowProgress::WatermarkFor(EventTime last_instant) {
  if (aggregation_.by_clock || last_instant == kEndOfTime) return kEndOfTime;
  return time_.ClosingWatermark(last_instant + Duration(1));
}

}  // namespace weir
