#include "common/expr/functions/time/units.h"

#include "common/expr/coercion.h"
#include "common/expr/function.h"

namespace weir::expr {
namespace {

constexpr TimeUnit kUnits[] = {
    {"MILLENNIUM", DateField::kMillennium, 12'000},
    {"CENTURY", DateField::kCentury, 1200},
    {"DECADE", DateField::kDecade, 120},
    {"YEAR", DateField::kYear, 12},
    {"QUARTER", DateField::kQuarter, 3},
    {"MONTH", DateField::kMonth, 1},
    {"WEEK", DateField::kIsoWeek, 0, 7 * kNanosPerDay},
    {"DAY", DateField::kDay, 0, kNanosPerDay},
    {"HOUR", DateField::kHour, 0, kNanosPerHour},
    {"MINUTE", DateField::kMinute, 0, kNanosPerMinute},
    {"SECOND", DateField::kSecond, 0, kNanosPerSecond},
    {"MILLISECOND", DateField::kMilli, 0, kNanosPerMilli},
    {"MICROSECOND", DateField::kMicro, 0, 1000},
    {"NANOSECOND", DateField::kNano, 0, 1},
    {"ISOYEAR", DateField::kIsoWeekYear},
    {"DOY", DateField::kDayOfYear},
    {"DOW", DateField::kWeekday},
    {"ISODOW", DateField::kIsoWeekday},
    {"EPOCH", DateField::kEpochSecond},
};

}  // namespace

const TimeUnit* UnitOf(const Expr& argument) {
  const auto* name = argument.type.IsText() ? ConstantOf<StringRef>(argument) : nullptr;
  if (name == nullptr) return nullptr;
  for (const TimeUnit& unit : kUnits) {
    if (unit.name == name->view()) return &unit;
  }
  return nullptr;
}

Error UnfitUnit(std::string_view function, const TimeUnit& unit, const Type& type) {
  return Invalid("{} has no unit {} for {}", function, unit.name, NameOf(type));
}

}  // namespace weir::expr
