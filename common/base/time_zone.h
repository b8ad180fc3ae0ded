#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/time.h"

namespace weir {

class Settings;

// What a wall clock shows, counted from 1970-01-01 00:00 on that clock.
using LocalTime = std::chrono::local_time<Duration>;

// Converts between instants and the wall clock of one place. Cheap to copy. Each copy remembers
// the stretch between transitions that it last used, so converting is confined to one thread.
// Times must lie within 100,000 years of 1970: kEndOfTime and kNoWatermark do not.
class TimeZone {
 public:
  // For a local time that the clock jumped over, such as 02:30 when 02:00 became 03:00.
  enum class Skipped : uint8_t {
    kForward,     // Later by the length of the gap: 03:30.
    kTransition,  // The moment of the jump: 03:00.
  };
  // For a local time that the clock showed twice.
  enum class Repeated : uint8_t { kFirst, kSecond };

  // From `at` on, the clock is `after` ahead of UTC.
  struct Transition {
    EventTime at;
    Duration before;
    Duration after;
  };

  TimeZone() = default;  // UTC.

  // An IANA name, or a fixed offset such as "GMT+08:00", "UTC-5" or "+05:30".
  static std::optional<TimeZone> Find(std::string_view name);
  // Throws if there is no such zone.
  static TimeZone Load(std::string_view name);
  // `table.local-time-zone`, or else this machine's. A plan's settings always name one.
  static TimeZone Of(const Settings& settings);
  static std::string NameOf(const Settings& settings);

  // Whether the offset never changes.
  bool IsFixed() const { return rules_ == nullptr; }
  bool IsUtc() const { return IsFixed() && offset_ == Duration(0); }

  Duration OffsetAt(EventTime instant) {
    if (instant < begin_ || instant >= end_) [[unlikely]] {
      Seek(instant);
    }
    return offset_;
  }

  LocalTime ToLocal(EventTime instant) {
    return LocalTime(instant.time_since_epoch() + OffsetAt(instant));
  }

  EventTime ToInstant(LocalTime local, Skipped skipped, Repeated repeated) {
    const EventTime guess(local.time_since_epoch() - offset_);
    if (guess - kLargestJump >= begin_ && guess + kLargestJump < end_) [[likely]] {
      return guess;
    }
    return Resolve(local, skipped, repeated);
  }

  // "CEST", or "GMT+08:00" where the zone database has no letters.
  std::string AbbreviationAt(EventTime instant);

  // The first change of offset after `instant`, and the last one at or before it.
  std::optional<Transition> NextTransition(EventTime instant) const;
  std::optional<Transition> PreviousTransition(EventTime instant) const;

 private:
  struct Rules;

  // Some places have crossed the date line.
  static constexpr Duration kLargestJump = std::chrono::hours(26);

  static const Rules* FindRules(const std::string& name);
  void Seek(EventTime instant);
  EventTime Resolve(LocalTime local, Skipped skipped, Repeated repeated);

  const Rules* rules_ = nullptr;  // They live as long as the process.
  // The offset holds from begin_ until just before end_.
  Duration offset_{0};
  EventTime begin_ = EventTime::min();
  EventTime end_ = EventTime::max();
};

}  // namespace weir
