#pragma once

#include <span>
#include <vector>

#include "common/base/time_zone.h"
#include "common/data/column.h"

namespace weir {

namespace proto {
enum TimeBase : int;
}

// Maps between event time, which watermarks speak of, and local time, in which windows are cut and
// their bounds are given. For a TIMESTAMP the two are the same. Confined to one thread.
class WindowTime {
 public:
  WindowTime(proto::TimeBase base, const Settings& settings);

  // Replaces `times` with the local times of a time attribute, or of a column of window bounds.
  void Read(const Column& column, std::vector<EventTime>& times);
  EventTime ToLocal(EventTime time) { return EventTime(zone_.ToLocal(time).time_since_epoch()); }

  // The latest local time that no row after `watermark` can have. It never falls: it stands still
  // while the clock first passes an hour that it will repeat. kNoWatermark and kEndOfTime stay.
  EventTime LocalWatermark(EventTime watermark);
  // The lowest watermark that closes the window with this local end.
  EventTime ClosingWatermark(EventTime end);
  // The window_time of that window, which is never before its closing watermark.
  EventTime TimeOf(EventTime end);

 private:
  TimeZone zone_;
  // The zone's clock does not go back within a day of the watermarks in this range.
  EventTime steady_from_ = kEndOfTime;
  EventTime steady_until_ = kNoWatermark;
};

}  // namespace weir
