#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "common/expr/kernel.h"

namespace weir::expr {

// The result of a function that can fail. With a fault, the value is ignored.
template <typename T>
struct Checked {
  T value{};
  Fault fault = Fault::kNone;
};

// A result that lies within a string argument, or is static, and so need not be copied.
struct Slice {
  std::string_view text;
};

inline Fault OverflowIf(bool condition) { return condition ? Fault::kOverflow : Fault::kNone; }

namespace internal {

template <typename T>
class Reader {
 public:
  explicit Reader(const Column& column)
      : values_(column.Values<T>().data()), mask_(IndexMask(column)) {}
  const T& operator[](size_t row) const { return values_[row & mask_]; }

 private:
  const T* values_;
  size_t mask_;
};

template <>
class Reader<std::string_view> {
 public:
  explicit Reader(const Column& column) : strings_(column) {}
  std::string_view operator[](size_t row) const { return strings_[row].view(); }

 private:
  Reader<StringRef> strings_;
};

// A branch that always goes one way is cheaper than a loop for each mix of widths is to compile.
template <>
class Reader<Int128> {
 public:
  explicit Reader(const Column& column)
      : narrow_(column),
        wide_(column.layout() == Layout::kInt128 ? column.Values<Int128>().data() : nullptr),
        mask_(IndexMask(column)) {}
  Int128 operator[](size_t row) const { return wide_ ? wide_[row & mask_] : narrow_[row]; }

 private:
  Reader<int64_t> narrow_;
  const Int128* wide_;
  size_t mask_;
};

template <typename T>
class Reader<std::optional<T>> {
 public:
  Reader() = default;
  explicit Reader(const Column& column) : values_(column) {}
  std::optional<T> operator[](size_t row) const {
    return values_ ? std::optional<T>((*values_)[row]) : std::nullopt;
  }

 private:
  std::optional<Reader<T>> values_;
};

template <typename T>
Reader<T> ReaderOf(std::span<const ColumnPtr> arguments, size_t index) {
  if constexpr (std::is_default_constructible_v<Reader<T>>) {
    if (index >= arguments.size()) return {};
  }
  return Reader<T>(*arguments[index]);
}

struct PlainResult {
  static constexpr bool kBorrows = false;
  static constexpr bool kCanFail = false;
  static constexpr bool kGivesNull = false;
};

template <typename T>
class Writer : public PlainResult {
 public:
  explicit Writer(Column& column) : values_(column.MutableValues<T>().data()) {}
  Fault Set(size_t row, T value) {
    values_[row] = value;
    return Fault::kNone;
  }

 private:
  T* values_;
};

template <>
class Writer<std::string_view> : public PlainResult {
 public:
  explicit Writer(Column& column) : column_(column), strings_(column) {}
  Fault Set(size_t row, std::string_view value) { return strings_.Set(row, column_.Store(value)); }

 private:
  Column& column_;
  Writer<StringRef> strings_;
};

template <>
class Writer<Slice> : public Writer<StringRef> {
 public:
  static constexpr bool kBorrows = true;
  using Writer<StringRef>::Writer;
  Fault Set(size_t row, Slice value) { return Writer<StringRef>::Set(row, StringRef(value.text)); }
};

template <>
class Writer<Int128> : public PlainResult {
 public:
  explicit Writer(Column& column)
      : narrow_(column),
        wide_(column.layout() == Layout::kInt128 ? column.MutableValues<Int128>().data()
                                                 : nullptr) {}
  Fault Set(size_t row, Int128 value) {
    if (wide_ == nullptr) return narrow_.Set(row, static_cast<int64_t>(value));
    wide_[row] = value;
    return Fault::kNone;
  }

 private:
  Writer<int64_t> narrow_;
  Int128* wide_;
};

template <typename T>
class Writer<std::optional<T>> : public Writer<T> {
 public:
  static constexpr bool kGivesNull = true;
  using Writer<T>::Writer;
  Fault Set(size_t row, const std::optional<T>& value) {
    return value ? Writer<T>::Set(row, *value) : Fault::kNull;
  }
};

template <typename T>
class Writer<Checked<T>> : public Writer<T> {
 public:
  static constexpr bool kCanFail = true;
  using Writer<T>::Writer;
  Fault Set(size_t row, const Checked<T>& checked) {
    const Fault inner = Writer<T>::Set(row, checked.value);
    return checked.fault == Fault::kNone ? inner : checked.fault;
  }
};

template <typename Logic, typename Result, typename... Arguments>
class VectorizedKernel final : public LoopKernel {
 public:
  VectorizedKernel(Logic logic, bool can_fail)
      : LoopKernel({Output::kCanFail && can_fail, Output::kGivesNull}), logic_(std::move(logic)) {}

 private:
  using Output = Writer<Result>;

  bool Fill(std::span<const ColumnPtr> arguments, Column& result,
            std::span<Fault> faults) override {
    if constexpr (Output::kBorrows) {
      for (const ColumnPtr& argument : arguments) result.RetainBuffersOf(*argument);
    }
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return Loop(Output(result), faults, ReaderOf<Arguments>(arguments, kIndex)...);
    }(std::index_sequence_for<Arguments...>());
  }

  bool Loop(Output output, std::span<Fault> faults, const Reader<Arguments>... inputs) {
    bool has_faults = false;
    for (size_t row = 0; row < faults.size(); ++row) {
      [[maybe_unused]] const Fault fault = output.Set(row, logic_(inputs[row]...));
      if constexpr (Output::kCanFail || Output::kGivesNull) {
        faults[row] = fault;
        has_faults |= fault != Fault::kNone;
      }
    }
    return has_faults;
  }

  Logic logic_;
};

template <typename Logic, typename Result, typename... Arguments>
VectorizedKernel<Logic, Result, std::decay_t<Arguments>...> KernelOf(
    Result (Logic::*)(Arguments...));
template <typename Logic, typename Result, typename... Arguments>
VectorizedKernel<Logic, Result, std::decay_t<Arguments>...> KernelOf(Result (Logic::*)(Arguments...)
                                                                         const);

template <auto kFunction, typename Result, typename... Arguments>
auto AsLambda(Result (*)(Arguments...)) {
  return [](Arguments... arguments) { return kFunction(arguments...); };
}

}  // namespace internal

// Makes a kernel of a lambda that computes one row.
//  - It takes bool, int64_t, double, std::string_view or const StringRef&, after each argument's
//    layout; or Int128, for either integer layout. In std::optional, an argument may be left out.
//  - It returns one of these, but a string as std::string_view, which is copied before the next
//    row, or as a Slice. Wrapped in std::optional it may be NULL, and in Checked it may fail.
//  - It is also called with zero in place of NULL, and must not crash on that.
// `can_fail` is false where the call's types or constants rule out every fault.
template <typename Logic>
StrictKernelPtr Vectorize(Logic logic, bool can_fail = true) {
  using Vectorized = decltype(internal::KernelOf(&Logic::operator()));
  // std::make_unique would instantiate a smart pointer for every lambda.
  StrictKernel* kernel = new Vectorized(std::move(logic), can_fail);
  return StrictKernelPtr(kernel);
}

// The kernel factory of a function, or of a lambda without captures, that computes one row.
template <auto kLogic>
KernelPtr Each(const Expr&) {
  if constexpr (std::is_pointer_v<decltype(kLogic)>) {
    return Vectorize(internal::AsLambda<kLogic>(kLogic));
  } else {
    return Vectorize(kLogic);
  }
}

}  // namespace weir::expr
