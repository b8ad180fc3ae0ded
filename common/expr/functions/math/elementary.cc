// Powers, logarithms and trigonometry. Each takes any number and gives a DOUBLE, which is NaN
// outside its domain.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/expr/functions/families.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using std::numbers::pi;

struct Unary {
  std::string_view name;
  std::string_view usage;
  std::string_view description;
  double (*compute)(double);
};

constexpr Unary kUnary[] = {
    {"SQRT", "SQRT(number)", "The square root.", [](double x) { return std::sqrt(x); }},
    {"EXP", "EXP(number)", "e to that power.", [](double x) { return std::exp(x); }},
    {"LN", "LN(number)", "The natural logarithm.", [](double x) { return std::log(x); }},
    {"LOG", "LOG(number)", "The same as LN.", [](double x) { return std::log(x); }},
    {"LOG2", "LOG2(number)", "The same as LOG(2, number).",
     [](double x) { return std::log(x) / std::numbers::ln2; }},
    {"LOG10", "LOG10(number)", "The logarithm to base 10.", [](double x) { return std::log10(x); }},
    {"SIN", "SIN(radians)", "The sine.", [](double x) { return std::sin(x); }},
    {"COS", "COS(radians)", "The cosine.", [](double x) { return std::cos(x); }},
    {"TAN", "TAN(radians)", "The tangent.", [](double x) { return std::tan(x); }},
    {"COT", "COT(radians)", "The cotangent.", [](double x) { return 1 / std::tan(x); }},
    {"ASIN", "ASIN(number)", "The arc sine.", [](double x) { return std::asin(x); }},
    {"ACOS", "ACOS(number)", "The arc cosine.", [](double x) { return std::acos(x); }},
    {"ATAN", "ATAN(number)", "The arc tangent.", [](double x) { return std::atan(x); }},
    {"SINH", "SINH(number)", "The hyperbolic sine.", [](double x) { return std::sinh(x); }},
    {"COSH", "COSH(number)", "The hyperbolic cosine.", [](double x) { return std::cosh(x); }},
    {"TANH", "TANH(number)", "The hyperbolic tangent.", [](double x) { return std::tanh(x); }},
    {"DEGREES", "DEGREES(radians)", "The angle in degrees.",
     [](double x) { return x * (180 / pi); }},
    {"RADIANS", "RADIANS(degrees)", "The angle in radians.",
     [](double x) { return x * (pi / 180); }},
};

// One loop serves them all, since most end in a call to the C library anyway.
KernelPtr UnaryKernel(const Expr& call) {
  const auto compute = std::ranges::find(kUnary, call.function, &Unary::name)->compute;
  return Vectorize([compute](double x) { return compute(x); });
}

// Unlike C, Java has no exception for a base of 1.
double Power(double base, double exponent) {
  return std::abs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

double Logarithm(double base, double x) { return std::log(x) / std::log(base); }

double Angle(double y, double x) { return std::atan2(y, x); }

}  // namespace

void AddElementary(Registry& registry) {
  const Type result(TypeId::kDouble);
  for (const Unary& function : kUnary) {
    registry.Add({function.name, function.usage, function.description,
                  Signature({AsDouble}, result), UnaryKernel});
  }
  const auto two = Signature({AsDouble, AsDouble}, result);
  registry.Add({"POWER", "POWER(base, exponent)", "The base to that power.", two, Each<Power>});
  registry.Add({"LOG", "LOG(base, number)", "The logarithm to that base.", two, Each<Logarithm>});
  registry.Add({"ATAN2", "ATAN2(y, x)", "The angle of that point.", two, Each<Angle>});

  const auto none = Signature({}, result);
  registry.Add({"PI", "PI()", "3.14159...", none, Each<[] { return pi; }>});
  registry.Add({"E", "E()", "2.71828...", none, Each<[] { return std::numbers::e; }>});
}

}  // namespace weir::expr
