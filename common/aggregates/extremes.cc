#include <array>
#include <cmath>
#include <optional>

#include "common/aggregates/families.h"
#include "common/aggregates/vectorize.h"

namespace weir {
namespace {

template <typename T>
bool Less(const T& left, const T& right) {
  return left < right;
}

// A total order, so that the order of the rows does not show: -0.0 is below 0.0, and NaN above all.
bool Less(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return !std::isnan(left);
  return left < right || (left == right && std::signbit(left) && !std::signbit(right));
}

template <typename T>
struct Extreme {
  static constexpr bool kIsString = std::is_same_v<T, StringRef>;

  using Argument = T;
  using View = std::conditional_t<kIsString, std::string_view, T>;
  using State = std::optional<std::conditional_t<kIsString, std::string, T>>;

  void Offer(State& best, View value) const {
    if (!best || (greatest ? Less(View(*best), value) : Less(value, View(*best)))) best = value;
  }

  void Add(State& best, const T& value, int /*sign*/) const {
    if constexpr (kIsString) {
      Offer(best, value.view());
    } else {
      Offer(best, value);
    }
  }

  // No bytes stand for no value.
  void Pack(const State& best, std::string& bytes) const {
    if (!best) return;
    if constexpr (kIsString) {
      PackString(*best, bytes);
    } else if constexpr (std::is_same_v<T, double>) {
      PackDouble(*best, bytes);
    } else {
      PackSigned(+*best, bytes);
    }
  }

  void Merge(State& best, std::string_view bytes) const {
    if (bytes.empty()) return;
    if constexpr (kIsString) {
      Offer(best, UnpackString(bytes));
    } else if constexpr (std::is_same_v<T, double>) {
      Offer(best, UnpackDouble(bytes));
    } else {
      Offer(best, UnpackSigned<decltype(+T())>(bytes));
    }
  }

  void Finish(const State& best, Column& out, size_t row) const {
    if (!best) {
      out.SetNull(row);
    } else if constexpr (kIsString) {
      out.MutableValues<T>()[row] = out.Store(*best);
    } else {
      out.MutableValues<T>()[row] = *best;
    }
  }

  bool greatest = false;
};

Type ExtremeType(std::span<const Type> arguments) {
  const Type& type = OnlyArgument(arguments);
  if (type.IsNested()) {
    throw Invalid("cannot compare values of {}; take a part of them", type.ToString());
  }
  return type;
}

template <bool kGreatest>
std::unique_ptr<Accumulators> MakeExtreme(const AggregateSetup& setup) {
  return VisitLayout(setup.result.layout(), [&]<typename T>(std::type_identity<T>) {
    return Vectorize(setup.result, Extreme<T>{kGreatest});
  });
}

constexpr std::array kFunctions = {
    AggregateFunction{.name = "MIN",
                      .usage = "MIN(value)",
                      .description = "The least value.",
                      .depends = AggregateFunction::Depends::kOnLeastValue,
                      .result_type = ExtremeType,
                      .make = MakeExtreme<false>},
    AggregateFunction{.name = "MAX",
                      .usage = "MAX(value)",
                      .description = "The greatest value.",
                      .depends = AggregateFunction::Depends::kOnGreatestValue,
                      .result_type = ExtremeType,
                      .make = MakeExtreme<true>},
};

}  // namespace

std::span<const AggregateFunction> Extremes() { return kFunctions; }

}  // namespace weir
