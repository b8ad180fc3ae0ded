#pragma once

#include "common/data/local_time.h"

namespace weir::expr {

inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kNanosPerSecond = 1000 * kNanosPerMilli;
inline constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
inline constexpr int64_t kNanosPerHour = 60 * kNanosPerMinute;

// Requires a positive divisor.
template <typename Integer>
constexpr Integer FloorModulo(Integer dividend, Integer divisor) {
  const Integer rest = dividend % divisor;
  return rest < 0 ? rest + divisor : rest;
}

// What a calendar and a clock on the wall show.
struct WallTime {
  int64_t day = 0;    // From 1970-01-01.
  int64_t nanos = 0;  // From midnight.

  template <typename Ticks>
  static WallTime OfTicks(Ticks local) {
    const Ticks day = FloorDivide(local, kTicksPerDay<Ticks>);
    constexpr auto kNanosPerTick = static_cast<int64_t>(kNanosPerSecond / kTicksPerSecond<Ticks>);
    return {static_cast<int64_t>(day),
            static_cast<int64_t>(local - day * kTicksPerDay<Ticks>) * kNanosPerTick};
  }

  int64_t micros() const { return day * kTicksPerDay<int64_t> + nanos / 1000; }

  friend auto operator<=>(const WallTime&, const WallTime&) = default;
};

// Reads the values of a DATE, a TIME or a timestamp as wall times. A TIME lies on 1970-01-01.
class WallClock {
 public:
  WallClock(const Type& type, TimeZone zone)
      : id_(type.id()), wide_(type.layout() == Layout::kInt128), zone_(zone) {}

  WallTime Read(Int128 value) {
    if (wide_) return WallTime::OfTicks(ToLocalTicks(value, zone_));
    const auto narrow = static_cast<int64_t>(value);
    if (id_ == TypeId::kDate) return {narrow, 0};
    if (id_ == TypeId::kTime) return {0, narrow};
    return WallTime::OfTicks(ToLocalTicks(narrow, zone_));
  }

  // The first value on that day. Requires a type other than TIME.
  Int128 StartOf(int64_t day) {
    if (wide_) return ToInstantTicks(day * kTicksPerDay<Int128>, zone_);
    return id_ == TypeId::kDate ? day : ToInstantTicks(day * kTicksPerDay<int64_t>, zone_);
  }

  // Requires a timestamp.
  EventTime InstantOf(Int128 value) const {
    return EventTime(wide_ ? MillisOf(value) : MillisOf(static_cast<int64_t>(value)));
  }

  // Whether the type has that value.
  bool Holds(Int128 value) const {
    if (wide_) return IsTimestampInRange(value);
    const auto narrow = static_cast<int64_t>(value);
    return narrow == value &&
           (id_ == TypeId::kDate ? IsDateInRange(narrow) : IsTimestampInRange(narrow));
  }

  TimeZone& zone() { return zone_; }

 private:
  TypeId id_;
  bool wide_;
  TimeZone zone_;
};

}  // namespace weir::expr
