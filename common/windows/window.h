#pragma once

#include <cstdint>

#include "common/base/time.h"

namespace weir {

namespace proto {
class Window;
}

// The arithmetic of TUMBLE, HOP and CUMULATE, in local time. A window is [start, end), and is known
// by its end. Time is cut into slices that no window bound falls inside, so a row updates one slice
// and a window is a run of slices.
class Windows {
 public:
  enum class Kind : uint8_t { kTumble, kHop, kCumulate };

  // A fixed time or calendar months. Only an offset may have both.
  struct Length {
    Duration fixed{0};
    int64_t months = 0;
  };

  static constexpr int64_t kMaxWindowsPerRow = 1'000'000;

  // These throw, without a place, if the lengths describe no windows or pass a limit.
  static Windows Tumble(Length size, Length offset);
  static Windows Hop(Length slide, Length size, Length offset);
  static Windows Cumulate(Length step, Length size, Length offset);
  static Windows FromProto(const proto::Window& window);

  Kind kind() const { return kind_; }

  EventTime SliceStart(EventTime time) const { return Floor(time, slice_); }
  EventTime SliceEnd(EventTime time) const { return Add(SliceStart(time), slice_); }

  // The ends of the first and the last window that hold `time`. The last is before the first if
  // `time` falls between two hopping windows.
  EventTime FirstEnd(EventTime time) const {
    if (kind_ != Kind::kHop) return SliceEnd(time);
    return NextEnd(Add(Floor(Add(SliceStart(time), size_, -1), step_), size_));
  }
  EventTime LastEnd(EventTime time) const {
    return Add(Floor(time, kind_ == Kind::kCumulate ? size_ : step_), size_);
  }

  EventTime NextEnd(EventTime end) const { return Add(end, step_); }
  EventTime StartOf(EventTime end) const {
    return kind_ == Kind::kCumulate ? Floor(LastInstant(end), size_) : Add(end, size_, -1);
  }

  // Periods tumble with the windows' size. A hopping window overlaps at most two, any other one.
  EventTime PeriodEnd(EventTime time) const { return Add(Floor(time, size_), size_); }

  // The last instant of a window or slice. A watermark that reaches it closes the window.
  static EventTime LastInstant(EventTime end) { return end - Duration(1); }

 private:
  Windows(Kind kind, Length step, Length size, Length offset);

  // Rounds down to the offset plus a multiple of `unit`, also before 1970.
  EventTime Floor(EventTime time, Length unit) const {
    if (unit.months != 0) return FloorToMonths(time, unit.months);
    const Duration rest = (time.time_since_epoch() - offset_.fixed) % unit.fixed;
    return time - (rest < Duration::zero() ? rest + unit.fixed : rest);
  }
  // Months are added only to what was rounded to months.
  EventTime Add(EventTime bound, Length length, int times = 1) const {
    if (length.months != 0) return StartOfMonth(MonthOf(bound) + times * length.months);
    return bound + times * length.fixed;
  }

  // Months count from January 1970, and begin later by the fixed part of the offset.
  int64_t MonthOf(EventTime time) const;
  EventTime StartOfMonth(int64_t month) const;
  EventTime FloorToMonths(EventTime time, int64_t months) const;

  Kind kind_;
  Length step_;
  Length size_;
  Length offset_;
  Length slice_;
};

}  // namespace weir
