#pragma once

#include <cstdint>

#include "common/base/time.h"

namespace weir {

namespace proto {
class Window;
}

// The arithmetic of TUMBLE, HOP and CUMULATE. A window is [start, end), and is known by its end.
// Ends are one step apart. Time is cut into slices that no window bound falls inside, so a row
// updates one slice and a window is a run of slices.
class Windows {
 public:
  enum class Kind : uint8_t { kTumble, kHop, kCumulate };

  static constexpr int64_t kMaxWindowsPerRow = 1'000'000;

  // These throw, without a place, if the lengths describe no windows or pass a limit.
  static Windows Tumble(Duration size, Duration offset = {});
  static Windows Hop(Duration slide, Duration size, Duration offset = {});
  static Windows Cumulate(Duration step, Duration size, Duration offset = {});
  static Windows FromProto(const proto::Window& window);

  Kind kind() const { return kind_; }
  Duration step() const { return step_; }
  Duration slice() const { return slice_; }

  EventTime SliceEnd(EventTime time) const { return Floor(time, slice_) + slice_; }

  // The ends of the first and the last window that hold `time`. The last is before the first if
  // `time` falls between two hopping windows.
  EventTime FirstEnd(EventTime time) const { return Floor(time - size_, step_) + size_ + step_; }
  EventTime LastEnd(EventTime time) const {
    return Floor(time, kind_ == Kind::kCumulate ? size_ : step_) + size_;
  }

  EventTime StartOf(EventTime end) const {
    return kind_ == Kind::kCumulate ? Floor(end - Duration(1), size_) : end - size_;
  }

  // The last instant of a window or slice. A watermark that reaches it closes the window.
  static EventTime LastInstant(EventTime end) { return end - Duration(1); }

 private:
  Windows(Kind kind, Duration step, Duration size, Duration offset);

  // Rounds down to the offset plus a multiple of `unit`, also before 1970.
  EventTime Floor(EventTime time, Duration unit) const {
    const Duration rest = (time.time_since_epoch() - offset_) % unit;
    return time - (rest < Duration::zero() ? rest + unit : rest);
  }

  Kind kind_;
  Duration step_;
  Duration size_;
  Duration offset_;
  Duration slice_;
};

}  // namespace weir
