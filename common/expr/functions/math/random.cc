// Random values. With a seed they are those of java.util.Random, as in Flink.

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <bit>

#include "common/expr/functions/families.h"
#include "common/expr/nested_kernel.h"

namespace weir::expr {
namespace {

// From the system's secure source.
void FillRandomly(std::span<unsigned char> bytes) {
  if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1) {
    throw Unavailable("the system gives no random numbers");
  }
}

// The linear congruential generator that Java's documentation specifies.
class Generator {
 public:
  explicit Generator(int64_t seed) : state_(static_cast<uint64_t>(seed) ^ kMultiplier) {}

  static Generator Unseeded() {
    std::array<unsigned char, sizeof(int64_t)> seed{};
    FillRandomly(seed);
    return Generator(std::bit_cast<int64_t>(seed));
  }

  double Fraction() {
    const int64_t high = Bits(26);
    return static_cast<double>(high << 27 | Bits(27)) * 0x1p-53;
  }

  // Requires 0 < bound < 2^31.
  int64_t Below(int64_t bound) {
    if (std::has_single_bit(static_cast<uint64_t>(bound))) return bound * Bits(31) >> 31;
    // A draw from the last, partial run of remainders would favour the small ones.
    while (true) {
      const int64_t draw = Bits(31);
      if (draw - draw % bound + bound <= int64_t{1} << 31) return draw % bound;
    }
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5DEECE66D;

  int64_t Bits(int count) {
    state_ = (state_ * kMultiplier + 11) & ((uint64_t{1} << 48) - 1);
    return static_cast<int64_t>(state_ >> (48 - count));
  }

  uint64_t state_;
};

// Draws for each row, even if all arguments are constant. A constant seed starts one sequence, and
// any other seed a new one for each row.
class RandomKernel final : public Kernel {
 public:
  explicit RandomKernel(const Expr& call)
      : bounded_(call.type.IsInteger()), seeded_(call.arguments.size() > (bounded_ ? 1 : 0)) {
    const auto* seed = seeded_ ? ConstantOf<int64_t>(*call.arguments.front()) : nullptr;
    if (seed != nullptr) generator_.emplace(*seed);
    seeds_each_row_ = seeded_ && seed == nullptr;
    const auto* bound = bounded_ ? ConstantOf<int64_t>(*call.arguments.back()) : nullptr;
    can_fail_ = bounded_ && (bound == nullptr || !IsBound(*bound));
  }

  static KernelPtr Make(const Expr& call) { return std::make_unique<RandomKernel>(call); }

  bool CanFail() const override { return can_fail_; }
  bool IsNullable(const Expr& call) const override {
    return std::ranges::any_of(call.arguments, [](auto& from) { return from->type.nullable(); });
  }

  ColumnPtr Run(const Type& result, Operands& operands) override {
    if (!seeded_ && !generator_) generator_ = Generator::Unseeded();
    std::vector<ColumnPtr> arguments(operands.count());
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operands.Evaluate(i);
    const auto column = Column::Make(result, operands.rows());
    for (size_t row = 0; row < column->size(); ++row) {
      if (!Draw(ArgumentRow(arguments, row), *column, row)) {
        operands.Fail(Fault::kBadArgument, arguments, row);
      }
    }
    return column;
  }

 private:
  static bool IsBound(int64_t bound) { return bound > 0 && bound < int64_t{1} << 31; }

  bool Draw(const ArgumentRow& in, Column& result, size_t row) {
    if (in.count() > 0 && (in.IsNull(0) || in.IsNull(in.count() - 1))) {
      result.SetNull(row);
      return true;
    }
    if (seeds_each_row_) generator_.emplace(in.Get<int64_t>(0));
    if (!bounded_) {
      result.MutableValues<double>()[row] = generator_->Fraction();
      return true;
    }
    const int64_t bound = in.Get<int64_t>(in.count() - 1);
    if (IsBound(bound)) result.MutableValues<int64_t>()[row] = generator_->Below(bound);
    return IsBound(bound);
  }

  bool bounded_;
  bool seeded_;
  bool seeds_each_row_ = false;
  bool can_fail_ = false;
  std::optional<Generator> generator_;
};

class UuidKernel final : public Kernel {
 public:
  static constexpr std::string_view kShape = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";

  static KernelPtr Make(const Expr&) { return std::make_unique<UuidKernel>(); }

  ColumnPtr Run(const Type& result, Operands& operands) override {
    const auto column = Column::Make(result, operands.rows());
    noise_.resize(column->size() * kShape.size());
    FillRandomly(noise_);
    auto next = noise_.begin();
    for (StringRef& value : column->MutableValues<StringRef>()) {
      const std::span<char> text = column->Allocate(kShape.size());
      std::ranges::transform(kShape, text.begin(), [&](char c) {
        return c == 'x' ? "0123456789abcdef"[*next++ % 16] : c == 'y' ? "89ab"[*next++ % 4] : c;
      });
      value = StringRef({text.data(), text.size()});
    }
    return column;
  }

 private:
  std::vector<unsigned char> noise_;
};

}  // namespace

void AddRandom(Registry& registry) {
  const auto add = [&](Function function) {
    function.deterministic = false;
    registry.Add(std::move(function));
  };
  add({"RAND", "RAND([seed])",
       "From 0 up to 1. A constant seed starts the same sequence in each subtask and after each "
       "restart; any other seed gives one value.",
       Signature({Integer}, Type(TypeId::kDouble), 1), RandomKernel::Make});
  add({"RAND_INTEGER", "RAND_INTEGER([seed,] positive INT bound)",
       "From 0 to one less than the bound.", Signature({Integer, Integer}, Type(TypeId::kInt), 1),
       RandomKernel::Make});
  add({"UUID", "UUID()", "A random UUID of version 4.",
       Signature({}, Type::Char(UuidKernel::kShape.size()).NotNull()), UuidKernel::Make});
}

}  // namespace weir::expr
