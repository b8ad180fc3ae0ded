// Variance and standard deviation. The sums of the values and of their squares are exact, also for
// floats, so nothing cancels out, a retraction leaves no trace and order does not matter.

#include <array>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

#include "common/aggregates/families.h"
#include "common/aggregates/vectorize.h"
#include "common/data/decimal.h"

namespace weir {
namespace {

// Of any size, and without allocation up to 256 bits.
using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<256>,
                                          boost::multiprecision::et_off>;

constexpr int kLeastScale = 6;

void PackBig(const Big& value, std::string& bytes) {
  PackSigned<int64_t>(value.sign(), bytes);
  PackNested(bytes, [&] { export_bits(value, std::back_inserter(bytes), 8); });
}

Big UnpackBig(std::string_view& bytes) {
  const int64_t sign = UnpackSigned(bytes);
  Big value;
  for (const uint8_t byte : UnpackString(bytes)) (value <<= 8) |= byte;
  return sign < 0 ? -value : value;
}

// Of numbers that are integers in units of 2^exponent.
struct Moments {
  int64_t count = 0;
  int64_t not_finite = 0;
  int64_t exponent = 0;
  Big sum;
  Big squares;

  void LowerExponentTo(int64_t lower) {
    if (lower >= exponent) return;
    sum *= Big(1) << (exponent - lower);
    squares *= Big(1) << 2 * (exponent - lower);
    exponent = lower;
  }

  void Add(const Big& value, int sign) {
    count += sign;
    sign > 0 ? sum += value : sum -= value;
    sign > 0 ? squares += value* value : squares -= value * value;
  }
};

void AddNumber(Moments& moments, Int128 value, int sign) { moments.Add(Big(value), sign); }
void AddNumber(Moments& moments, int64_t value, int sign) { moments.Add(Big(value), sign); }

void AddNumber(Moments& moments, double value, int sign) {
  constexpr int kBits = std::numeric_limits<double>::digits;
  if (!std::isfinite(value)) moments.not_finite += sign;
  if (!std::isfinite(value) || value == 0) return moments.Add(Big(), sign);
  int exponent = 0;
  auto bits = static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), kBits));
  const int zeros = std::countr_zero(bits);
  exponent += zeros - kBits;
  moments.LowerExponentTo(exponent);
  Big units(bits >> zeros);
  units <<= exponent - moments.exponent;
  moments.Add(value < 0 ? -units : units, sign);
}

struct Measure {
  bool of_sample = false;
  bool root = false;
  int argument_scale = 0;

  int64_t DivisorOf(const Moments& moments) const { return moments.count - (of_sample ? 1 : 0); }

  double Floating(const Moments& moments) const {
    constexpr int64_t kQuotientBits = 100;
    if (moments.not_finite > 0) return std::nan("");
    Big top = moments.squares * moments.count - moments.sum * moments.sum;
    if (top <= 0) return 0;
    const Big bottom = Big(moments.count) * DivisorOf(moments);
    // Scaled by a power of four, so that neither the quotient nor its root can overflow.
    const int64_t bits = static_cast<int64_t>(msb(top)) - static_cast<int64_t>(msb(bottom));
    const int64_t half_shift = (kQuotientBits - bits) / 2;
    half_shift > 0 ? top <<= 2 * half_shift : top >>= -2 * half_shift;
    const auto scaled = static_cast<double>(static_cast<UInt128>(top / bottom));
    const auto exponent = static_cast<int>(moments.exponent - half_shift);
    return root ? std::ldexp(std::sqrt(scaled), exponent) : std::ldexp(scaled, 2 * exponent);
  }

  // As in Flink, each step gives a value of the result type: integers are truncated, and decimals
  // rounded.
  Big Exact(const Moments& moments, const Type& type) const {
    const auto divide = [&](const Big& top, const Big& bottom) {
      return type.IsInteger() ? top / bottom : DivideRounded(top, bottom);
    };
    const Big unit(PowerOfTen(type.scale()));
    const Big square_unit = Big(PowerOfTen(argument_scale)) * Big(PowerOfTen(argument_scale));
    const Big deviations = divide(moments.squares * unit, square_unit) -
                           divide(moments.sum * moments.sum * unit, square_unit * moments.count);
    const Big variance = deviations <= 0 ? Big() : divide(deviations, Big(DivisorOf(moments)));
    if (!root) return variance;
    return type.IsInteger() ? sqrt(variance) : (sqrt(4 * variance * unit) + 1) / 2;
  }

  void Finish(const Moments& moments, Column& out, size_t row) const {
    const Type& type = out.type();
    if (DivisorOf(moments) <= 0) return out.SetNull(row);
    if (type.IsFloating()) {
      const double value = Floating(moments);
      out.MutableValues<double>()[row] =
          type.id() == TypeId::kFloat ? static_cast<float>(value) : value;
      return;
    }
    const Big value = Exact(moments, type);
    if (value > Big(type.IsInteger() ? RangeOf(type.id()).max : PowerOfTen(type.precision()) - 1)) {
      throw Invalid("the result overflows {}; CAST the argument to DOUBLE",
                    type.WithNullable(true).ToString());
    }
    if (type.IsInteger()) {
      out.MutableValues<int64_t>()[row] = static_cast<int64_t>(value);
    } else {
      out.MutableValues<Int128>()[row] = static_cast<Int128>(value);
    }
  }

  void Pack(const Moments& moments, std::string& bytes) const {
    for (const int64_t number : {moments.count, moments.not_finite, moments.exponent}) {
      PackSigned(number, bytes);
    }
    PackBig(moments.sum, bytes);
    PackBig(moments.squares, bytes);
  }

  void Merge(Moments& moments, std::string_view bytes) const {
    Moments other{UnpackSigned(bytes), UnpackSigned(bytes), UnpackSigned(bytes), UnpackBig(bytes),
                  UnpackBig(bytes)};
    moments.LowerExponentTo(other.exponent);
    other.LowerExponentTo(moments.exponent);
    moments.count += other.count;
    moments.not_finite += other.not_finite;
    moments.sum += other.sum;
    moments.squares += other.squares;
  }
};

template <typename T>
struct Spread : Measure {
  using Argument = T;
  using State = Moments;

  void Add(Moments& moments, T value, int sign) const { AddNumber(moments, value, sign); }
};

template <bool kOfSample>
Type SpreadType(std::span<const Type> arguments) {
  const Type& type = OnlyNumber(arguments);
  const Type result =
      type.id() == TypeId::kDecimal
          ? Type::Decimal(Type::kMaxDecimalDigits, std::max(type.scale(), kLeastScale))
          : type;
  return result.WithNullable(kOfSample || type.nullable());
}

template <bool kOfSample, bool kRoot>
std::unique_ptr<Accumulators> MakeSpread(const AggregateSetup& setup) {
  const Measure measure{kOfSample, kRoot, setup.arguments[0].scale()};
  switch (setup.arguments[0].layout()) {
    case Layout::kInt64:
      return Vectorize(setup.result, Spread<int64_t>{measure});
    case Layout::kInt128:
      return Vectorize(setup.result, Spread<Int128>{measure});
    default:
      return Vectorize(setup.result, Spread<double>{measure});
  }
}

template <bool kOfSample, bool kRoot>
constexpr AggregateFunction Declare(std::string_view usage, std::string_view description) {
  return {.name = usage.substr(0, usage.find('(')),
          .usage = usage,
          .description = description,
          .result_type = SpreadType<kOfSample>,
          .make = MakeSpread<kOfSample, kRoot>};
}

constexpr std::array kFunctions = {
    Declare<false, false>("VAR_POP(number)", "The variance of a population."),
    Declare<true, false>("VAR_SAMP(number)", "The variance of a sample; NULL for one value."),
    Declare<true, false>("VARIANCE(number)", "The same as VAR_SAMP."),
    Declare<false, true>("STDDEV_POP(number)", "The square root of VAR_POP."),
    Declare<true, true>("STDDEV_SAMP(number)", "The square root of VAR_SAMP."),
    Declare<true, true>("STDDEV(number)", "The same as STDDEV_SAMP."),
};

}  // namespace

std::span<const AggregateFunction> Spreads() { return kFunctions; }

}  // namespace weir
