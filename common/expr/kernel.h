#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/base/time.h"
#include "common/data/column.h"
#include "common/expr/expr.h"

// What runs one call for many rows. Throughout, a column of one row stands for that value in all
// rows, which is how constants travel.
namespace weir::expr {

// Why a row has no value.
enum class Fault : uint8_t {
  kNone,
  kNull,
  kOverflow,
  kDivisionByZero,
  kMalformed,
  kBadArgument,  // The message gives the function's usage.
  kTooLong,      // The result would exceed kMaxResultBytes.
  kTooCostly,    // A regular expression backtracked too much.
};

// The longest string that a function may build.
inline constexpr size_t kMaxResultBytes = 64 << 20;

// ANDed with a row's index, gives its index in `column`.
inline size_t IndexMask(const Column& column) { return column.size() == 1 ? 0 : ~size_t{0}; }

// Repeats a constant, and leaves any other column alone.
ColumnPtr Broadcast(const ColumnPtr& column, size_t rows);

// The arguments of a call, computed on demand for the rows that reach it; there is at least one.
class Operands {
 public:
  virtual size_t count() const = 0;
  virtual size_t rows() const = 0;
  virtual bool CanFail(size_t argument) const = 0;
  virtual ColumnPtr Evaluate(size_t argument) = 0;
  // One value for each of `rows`, which ascend and are not empty. The others are not computed.
  virtual ColumnPtr Evaluate(size_t argument, std::span<const RowIndex> rows) = 0;
  // The clock is read once for a batch, so all calls agree on a row's time.
  virtual EventTime Now() = 0;
  // Throws an error that names the call and what `values` hold in `row`.
  [[noreturn]] virtual void Fail(Fault fault, std::span<const ColumnPtr> values, size_t row) = 0;

 protected:
  ~Operands() = default;
};

// Confined to one thread, so it may keep scratch space.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual ColumnPtr Run(const Type& result, Operands& operands) = 0;
  // Whether it may throw, apart from its arguments.
  virtual bool CanFail() const { return false; }
  // By default the type rule decides.
  virtual bool IsNullable(const Expr& call) const { return call.type.nullable(); }
};

using KernelPtr = std::unique_ptr<Kernel>;

// Needs all its arguments, and gives NULL where one of them is NULL. Most are made by Vectorize.
class StrictKernel : public Kernel {
 public:
  struct Traits {
    bool can_fail = false;
    bool gives_null = false;  // For arguments that are not.
  };

  struct Failure {
    Fault fault = Fault::kNone;
    size_t row = 0;
  };

  explicit StrictKernel(Traits traits) : traits_(traits) {}

  ColumnPtr Run(const Type& result, Operands& operands) final;
  bool CanFail() const final { return traits_.can_fail; }
  bool IsNullable(const Expr& call) const final;

  // If a row fails, sets `failure` and returns null.
  virtual ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                          Failure& failure) = 0;

  // From now on, a row that would fail is NULL.
  void GiveNullOnFault() { traits_ = {.can_fail = false, .gives_null = true}; }

 protected:
  const Traits& traits() const { return traits_; }

 private:
  Traits traits_;
};

using StrictKernelPtr = std::unique_ptr<StrictKernel>;

// Keeps NULLs out of the loop: the subclass computes every row, reading zero for a NULL, and what
// it makes of such rows is then thrown away, faults included. The result is not a ROW.
class LoopKernel : public StrictKernel {
 public:
  using StrictKernel::StrictKernel;

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments, Failure& failure) final;

 private:
  // Returns whether some row has a fault, in which case it has set all of `faults`.
  virtual bool Fill(std::span<const ColumnPtr> arguments, Column& result,
                    std::span<Fault> faults) = 0;

  std::vector<Fault> faults_;
};

}  // namespace weir::expr
