#pragma once

#include "common/base/time_zone.h"
#include "common/data/batch.h"
#include "common/data/calendar.h"

// Between TIMESTAMP_LTZ, which counts from the epoch, and the wall clock of a zone.
namespace weir {

template <typename Ticks>
Duration MillisOf(Ticks ticks) {
  return Duration(static_cast<int64_t>(FloorDivide(ticks, kTicksPerMilli<Ticks>)));
}

template <typename Ticks>
Ticks ToLocalTicks(Ticks instant, TimeZone& zone) {
  return instant + zone.OffsetAt(EventTime(MillisOf(instant))).count() * kTicksPerMilli<Ticks>;
}

// A skipped time moves forward.
template <typename Ticks>
Ticks ToInstantTicks(Ticks local, TimeZone& zone,
                     TimeZone::Repeated repeated = TimeZone::Repeated::kFirst) {
  const Duration wall = MillisOf(local);
  const EventTime instant = zone.ToInstant(LocalTime(wall), TimeZone::Skipped::kForward, repeated);
  return local + (instant.time_since_epoch() - wall).count() * kTicksPerMilli<Ticks>;
}

// Whether it is a TIMESTAMP_LTZ or has one at any depth.
bool HoldsInstants(const Type& type);

// For showing as text: every TIMESTAMP_LTZ, at any depth, holds its local time. The types stay.
ColumnPtr OnWallClock(const ColumnPtr& column, TimeZone& zone);
Batch OnWallClock(Batch batch, TimeZone& zone);

}  // namespace weir
