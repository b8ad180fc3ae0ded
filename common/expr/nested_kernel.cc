#include "common/expr/nested_kernel.h"

#include <algorithm>

namespace weir::expr {
namespace {

// Returns null, and sets `failure`, at the first row with a fault other than kNull.
template <typename Logic>
ColumnPtr Build(const Type& result, std::span<const ColumnPtr> arguments, const Logic& logic,
                StrictKernel::Failure& failure) {
  size_t rows = 1;
  for (const ColumnPtr& argument : arguments) rows = std::max(rows, argument->size());
  ColumnBuilder out(result);
  for (size_t row = 0; row < rows; ++row) {
    const Fault fault = logic(ArgumentRow(arguments, row), out);
    if (fault == Fault::kNone) continue;
    if (fault != Fault::kNull) {
      failure = {fault, row};
      return nullptr;
    }
    out.Truncate(row);
    out.AddNull();
  }
  return out.Finish();
}

class StrictRowKernel final : public StrictKernel {
 public:
  StrictRowKernel(RowLogic logic, Traits traits) : StrictKernel(traits), logic_(std::move(logic)) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                  Failure& failure) override {
    const bool null_on_fault = traits().gives_null && !traits().can_fail;
    const auto strictly = [&](const ArgumentRow& in, ColumnBuilder& out) {
      for (size_t i = 0; i < in.count(); ++i) {
        if (in.IsNull(i)) return Fault::kNull;
      }
      const Fault fault = logic_(in, out);
      return null_on_fault && fault != Fault::kNone ? Fault::kNull : fault;
    };
    return Build(result, arguments, strictly, failure);
  }

 private:
  RowLogic logic_;
};

class RowKernelWithNulls final : public Kernel {
 public:
  RowKernelWithNulls(RowLogic logic, bool can_fail)
      : logic_(std::move(logic)), can_fail_(can_fail) {}

  ColumnPtr Run(const Type& result, Operands& operands) override {
    std::vector<ColumnPtr> arguments(operands.count());
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operands.Evaluate(i);
    StrictKernel::Failure failure;
    ColumnPtr values = Build(result, arguments, logic_, failure);
    if (!values) operands.Fail(failure.fault, arguments, failure.row);
    return values;
  }

  bool CanFail() const override { return can_fail_; }

 private:
  RowLogic logic_;
  bool can_fail_;
};

}  // namespace

StrictKernelPtr RowByRow(RowLogic logic, StrictKernel::Traits traits) {
  return std::make_unique<StrictRowKernel>(std::move(logic), traits);
}

KernelPtr RowByRowWithNulls(RowLogic logic, bool can_fail) {
  return std::make_unique<RowKernelWithNulls>(std::move(logic), can_fail);
}

}  // namespace weir::expr
