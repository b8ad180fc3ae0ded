#pragma once

#include "common/expr/coercion.h"
#include "common/expr/function.h"
#include "common/expr/functions/time/wall_time.h"

// What the functions on dates, times and timestamps share.
namespace weir::expr {

void AddClock(Registry& registry);
void AddTimeArithmetic(Registry& registry);
void AddExtraction(Registry& registry);
void AddTimeRounding(Registry& registry);
void AddTimeFormatting(Registry& registry);
void AddTimeParsing(Registry& registry);
void AddEpochConversion(Registry& registry);

// Between DATE, TIME and the timestamps, and from text to TIMESTAMP_LTZ. Null for any other cast.
StrictKernelPtr TemporalCast(const Type& from, const Type& to, const EvaluationContext& context);

// Gives `kernel` its arguments with the local time in place of each TIMESTAMP_LTZ.
StrictKernelPtr OnWallClock(StrictKernelPtr kernel, TimeZone zone);

// A DATE, a TIME or a timestamp.
inline bool IsTemporal(const Type& type) { return IsDatetime(type) || type.id() == TypeId::kTime; }

// Parameters. A bare NULL becomes a TIMESTAMP.
bool Temporal(ExprPtr& argument);
bool AnyTimestamp(ExprPtr& argument);

// The zone whose wall clock shows a value of `type`. All but a TIMESTAMP_LTZ are shown as they are.
inline TimeZone ZoneOf(const Type& type, const EvaluationContext& context) {
  return type.id() == TypeId::kTimestampLtz ? context.zone() : TimeZone();
}

// The length of one step of a temporal type's values.
inline int64_t NanosPerTick(const Type& type) {
  if (type.id() == TypeId::kDate) return kNanosPerDay;
  return type.id() == TypeId::kTime || type.layout() == Layout::kInt128 ? 1 : 1000;
}

// The length of the last digit that a temporal type shows.
inline int64_t NanosPerDigit(const Type& type) {
  if (type.id() == TypeId::kDate) return kNanosPerDay;
  return static_cast<int64_t>(PowerOfTen(9 - type.precision()));
}

}  // namespace weir::expr
