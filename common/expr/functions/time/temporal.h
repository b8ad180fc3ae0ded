#pragma once

#include "common/data/local_time.h"
#include "common/expr/coercion.h"
#include "common/expr/function.h"

// What the functions on dates, times and timestamps share.
namespace weir::expr {

void AddClock(Registry& registry);

// Between DATE, TIME and the timestamps, and from text to TIMESTAMP_LTZ. Null for any other cast.
StrictKernelPtr TemporalCast(const Type& from, const Type& to, const EvaluationContext& context);

// Gives `kernel` its arguments with the local time in place of each TIMESTAMP_LTZ.
StrictKernelPtr OnWallClock(StrictKernelPtr kernel, TimeZone zone);

// A DATE, a TIME or a timestamp.
inline bool IsTemporal(const Type& type) { return IsDatetime(type) || type.id() == TypeId::kTime; }

// The zone whose wall clock shows a value of `type`. All but a TIMESTAMP_LTZ are shown as they are.
inline TimeZone ZoneOf(const Type& type, const EvaluationContext& context) {
  return type.id() == TypeId::kTimestampLtz ? context.zone() : TimeZone();
}

// The length of one step of a temporal type's values.
inline int64_t NanosPerTick(const Type& type) {
  if (type.id() == TypeId::kDate) return kNanosPerDay;
  return type.id() == TypeId::kTime || type.layout() == Layout::kInt128 ? 1 : 1000;
}

}  // namespace weir::expr
