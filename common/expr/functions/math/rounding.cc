// Functions whose result is a number of the argument's kind: signs, rounding and truncation.

#include <algorithm>
#include <cmath>

#include "common/data/decimal.h"
#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/functions/math/digits.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

constexpr int kMostDigits = Type::kMaxDecimalDigits;

// Says whether a value fits an exact type or an interval.
class Bounds {
 public:
  explicit Bounds(const Type& type) {
    const IntegerRange range = RangeOf(type.IsInteger() ? type.id() : TypeId::kBigInt);
    const bool decimal = type.id() == TypeId::kDecimal;
    max_ = decimal ? PowerOfTen(type.precision()) - 1 : range.max;
    min_ = decimal ? -max_ : range.min;
  }

  Checked<Int128> Check(Int128 value) const {
    return {value, OverflowIf(value < min_ || value > max_)};
  }

 private:
  Int128 min_;
  Int128 max_;
};

std::optional<Type> SameNumberRule(Arguments& arguments) {
  if (arguments.size() != 1 || !Numeric(arguments[0])) return std::nullopt;
  return arguments[0]->type;
}

std::optional<Type> MagnitudeRule(Arguments& arguments) {
  if (arguments.size() == 1 && IsInterval(arguments[0]->type)) return arguments[0]->type;
  return SameNumberRule(arguments);
}

KernelPtr MagnitudeKernel(const Expr& call) {
  if (call.type.IsFloating()) return Vectorize([](double value) { return std::abs(value); });
  return Vectorize([bounds = Bounds(call.type)](
                       Int128 value) { return bounds.Check(value < 0 ? -value : value); },
                   call.type.id() != TypeId::kDecimal);
}

KernelPtr SignKernel(const Expr& call) {
  if (call.type.IsFloating()) {
    return Vectorize([](double value) { return value > 0 ? 1.0 : value < 0 ? -1.0 : value; });
  }
  return Vectorize(
      [bounds = Bounds(call.type), one = PowerOfTen(call.type.scale())](Int128 value) {
        return bounds.Check(value > 0 ? one : value < 0 ? -one : 0);
      },
      AsDecimal(call.type).precision() == call.type.scale());
}

std::optional<Type> WholeRule(Arguments& arguments) {
  const auto type = SameNumberRule(arguments);
  return type && type->id() == TypeId::kDecimal ? Type::Decimal(type->precision(), 0) : type;
}

// FLOOR with -1, CEIL with 1.
template <int kDirection>
KernelPtr WholeKernel(const Expr& call) {
  if (call.type.IsFloating()) {
    return Vectorize([](double x) { return kDirection < 0 ? std::floor(x) : std::ceil(x); });
  }
  return Vectorize([one = PowerOfTen(call.arguments[0]->type.scale())](Int128 value) {
    const Int128 whole = value / one;
    return (value - whole * one) * kDirection > 0 ? whole + kDirection : whole;
  });
}

enum class Mode : uint8_t { kRound, kTruncate };

// Beyond this many places either way, nothing changes any more.
int Clamped(std::optional<int64_t> decimals) {
  return static_cast<int>(std::clamp<int64_t>(decimals.value_or(0), -400, 400));
}

template <Mode kMode>
double RoundDouble(double value, int decimals) {
  if (!std::isfinite(value)) return value;
  // Away from where the result changes, the error of scaling cannot matter.
  if (decimals >= 0 && decimals <= Type::kMaxShortDecimalDigits) {
    const auto factor = static_cast<double>(static_cast<int64_t>(PowerOfTen(decimals)));
    const double scaled = std::abs(value) * factor + (kMode == Mode::kRound ? 0.5 : 0);
    const double whole = std::floor(scaled);
    if (scaled < 1e11 && scaled - whole > 1e-3 && scaled - whole < 1 - 1e-3) {
      return std::copysign(whole / factor, value) + 0.0;
    }
  }
  Digits digits(value);
  kMode == Mode::kRound ? digits.RoundAt(-decimals) : digits.TruncateAt(-decimals);
  // Adding zero makes -0.0 positive.
  return std::copysign(digits.ToDouble(), value) + 0.0;
}

template <Mode kMode>
KernelPtr RoundingKernel(const Expr& call) {
  if (call.type.IsFloating()) {
    return Vectorize([single = call.type.id() == TypeId::kFloat](
                         double value, std::optional<int64_t> decimals) -> double {
      const double result = RoundDouble<kMode>(value, Clamped(decimals));
      return single ? static_cast<float>(result) : result;
    });
  }
  const Type& from = call.arguments[0]->type;
  const bool has_spare_digit = call.type.scale() < from.scale();
  return Vectorize(
      [bounds = Bounds(call.type), from = from.scale(), to = call.type.scale()](
          Int128 value, std::optional<int64_t> decimals) -> Checked<Int128> {
        const int kept = Clamped(decimals);
        if (kept >= from) return {value};
        if (from - kept > kMostDigits) return {0};
        const Int128 unit = PowerOfTen(from - kept);
        const Int128 units = kMode == Mode::kRound ? DivideRounded(value, unit) : value / unit;
        return bounds.Check(units * PowerOfTen(to - kept));
      },
      kMode == Mode::kRound && !has_spare_digit);
}

std::optional<Type> KeepsTypeRule(Arguments& arguments) {
  if (!Signature({Numeric, Integer}, Type(), 1)(arguments)) return std::nullopt;
  return arguments[0]->type;
}

bool ComputesDecimals(const Arguments& arguments) {
  return arguments.size() == 2 && arguments[0]->type.id() == TypeId::kDecimal &&
         arguments[1]->type.IsInteger() && arguments[1]->kind != Expr::Kind::kLiteral;
}

// A DECIMAL gives up the decimals that are dropped, and gains a digit for the carry.
std::optional<Type> RoundingRule(Arguments& arguments) {
  const auto type = ComputesDecimals(arguments) ? std::nullopt : KeepsTypeRule(arguments);
  if (!type || type->id() != TypeId::kDecimal) return type;
  const int64_t* constant = arguments.size() == 2 ? ConstantOf<int64_t>(*arguments[1]) : nullptr;
  const int kept = constant != nullptr ? Clamped(*constant) : 0;
  if (kept >= type->scale() || (arguments.size() == 2 && constant == nullptr)) return type;
  const int scale = std::max(kept, 0);
  return Type::Decimal(std::min(type->precision() - type->scale() + 1 + scale, kMostDigits), scale);
}

// With a computed number of decimals, the call takes another name. Its type then stays the same
// when a rewrite turns that number into a literal.
void AddWithDecimals(Registry& registry, const Function& function, std::string_view computed) {
  registry.Add(function);
  registry.Add({.name = function.name, .expand = [computed](const Arguments& arguments) {
                  return ComputesDecimals(arguments) ? Call(computed, arguments) : nullptr;
                }});
  registry.Add({computed, function.usage, "", KeepsTypeRule, function.kernel});
}

}  // namespace

void AddRounding(Registry& registry) {
  registry.Add(
      {"ABS", "ABS(number or interval)", "The magnitude.", MagnitudeRule, MagnitudeKernel});
  registry.Add(
      {"SIGN", "SIGN(number)", "-1, 0 or 1, in the number's type.", SameNumberRule, SignKernel});
  registry.Add({"FLOOR", "FLOOR(number)", "The nearest whole number that is not above it.",
                WholeRule, WholeKernel<-1>});
  registry.Add({"CEIL", "CEIL(number)", "The nearest whole number that is not below it.", WholeRule,
                WholeKernel<1>});
  registry.Add({"CEILING", "CEILING(number)", "The same as CEIL.", WholeRule, WholeKernel<1>});
  AddWithDecimals(
      registry,
      {"ROUND", "ROUND(number[, decimals])",
       "Rounded half away from zero, by default to a whole number. -2 rounds to hundreds.",
       RoundingRule, RoundingKernel<Mode::kRound>},
      "ROUND TO");
  AddWithDecimals(registry,
                  {"TRUNCATE", "TRUNCATE(number[, decimals])", "Like ROUND, but toward zero.",
                   RoundingRule, RoundingKernel<Mode::kTruncate>},
                  "TRUNCATE TO");
}

}  // namespace weir::expr
