#include <algorithm>

#include "common/data/time_text.h"
#include "common/expr/functions/time/temporal.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

class WallClockKernel final : public StrictKernel {
 public:
  WallClockKernel(StrictKernelPtr inner, TimeZone zone)
      : StrictKernel({.can_fail = inner->CanFail()}), inner_(std::move(inner)), zone_(zone) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                  Failure& failure) override {
    if (traits().gives_null) inner_->GiveNullOnFault();
    std::vector<ColumnPtr> local;
    for (const ColumnPtr& argument : arguments) local.push_back(weir::OnWallClock(argument, zone_));
    return inner_->Apply(result, local, failure);
  }

 private:
  StrictKernelPtr inner_;
  TimeZone zone_;
};

// Text that names no offset is a local time.
template <typename Ticks>
StrictKernelPtr TextToInstant(int precision, TimeZone zone) {
  return Vectorize([precision, zone](std::string_view text) mutable -> Checked<Ticks> {
    Ticks time = 0;
    if (!ParseTimestamp(text, precision, time)) return {0, Fault::kMalformed};
    if (!NamesOffset(text)) time = ToInstantTicks(time, zone);
    return {time, OverflowIf(!IsTimestampInRange(time))};
  });
}

// Rounds down to the target's precision, and changes the unit. `Ticks` holds the operand.
template <typename Ticks>
class Conversion {
 public:
  Conversion(const Type& from, const Type& to, TimeZone from_zone, TimeZone to_zone)
      : from_zone_(from_zone), to_zone_(to_zone), to_wide_(to.layout() == Layout::kInt128) {
    const int64_t tick = NanosPerTick(from);
    divisor_ = std::max<int64_t>(NanosPerDigit(to) / tick, 1);
    factor_ = static_cast<int64_t>(divisor_) * tick / NanosPerTick(to);
    if (to.id() == TypeId::kTime) day_ = kNanosPerDay / tick;
  }

  Checked<Int128> operator()(Ticks time) {
    if (!from_zone_.IsUtc()) {
      time = ToLocalTicks(time, from_zone_);
      if (!IsTimestampInRange(time)) return {0, Fault::kOverflow};
    }
    if (day_ != 0) time -= FloorDivide(time, day_) * day_;
    const Int128 converted = Int128{FloorDivide(time, divisor_)} * factor_;
    if (to_zone_.IsUtc()) return {converted};
    return to_wide_ ? ToInstant(converted) : ToInstant(static_cast<int64_t>(converted));
  }

 private:
  template <typename Target>
  Checked<Int128> ToInstant(Target local) {
    const Target instant = ToInstantTicks(local, to_zone_);
    return {instant, OverflowIf(!IsTimestampInRange(instant))};
  }

  TimeZone from_zone_;
  TimeZone to_zone_;
  bool to_wide_;
  Ticks divisor_ = 1;
  int64_t factor_ = 1;
  Ticks day_ = 0;  // If only the time of day is kept.
};

}  // namespace

StrictKernelPtr OnWallClock(StrictKernelPtr kernel, TimeZone zone) {
  return std::make_unique<WallClockKernel>(std::move(kernel), zone);
}

StrictKernelPtr TemporalCast(const Type& from, const Type& to, const EvaluationContext& context) {
  if (from.IsText() && to.id() == TypeId::kTimestampLtz) {
    return to.layout() == Layout::kInt128 ? TextToInstant<Int128>(to.precision(), context.zone())
                                          : TextToInstant<int64_t>(to.precision(), context.zone());
  }
  if (!IsTemporal(from) || !IsTemporal(to)) return nullptr;
  const bool changes_kind = from.id() != to.id();
  if (changes_kind && !from.IsTimestamp() && !to.IsTimestamp()) return nullptr;
  const TimeZone from_zone = changes_kind ? ZoneOf(from, context) : TimeZone();
  const TimeZone to_zone = changes_kind ? ZoneOf(to, context) : TimeZone();
  // At either end of the calendar, an offset leads out of it.
  const bool can_fail = changes_kind && (HoldsInstants(from) || HoldsInstants(to));
  if (from.layout() == Layout::kInt128) {
    return Vectorize(Conversion<Int128>(from, to, from_zone, to_zone), can_fail);
  }
  return Vectorize(Conversion<int64_t>(from, to, from_zone, to_zone), can_fail);
}

}  // namespace weir::expr
