#include "common/expr/kernel.h"

#include <algorithm>

namespace weir::expr {
namespace {

void AddNulls(const Column& argument, Column& result) {
  const auto from = argument.nulls();
  if (std::ranges::find(from, 1) == from.end()) return;
  const auto to = result.MutableNulls();
  const size_t mask = IndexMask(argument);
  for (size_t row = 0; row < to.size(); ++row) to[row] |= from[row & mask];
}

void ZeroUnderNulls(Column& column) {
  const auto nulls = column.nulls();
  VisitLayout(column.layout(), [&]<typename T>(std::type_identity<T>) {
    const auto values = column.MutableValues<T>();
    for (size_t row = 0; row < nulls.size(); ++row) values[row] = nulls[row] ? T{} : values[row];
  });
}

}  // namespace

ColumnPtr Broadcast(const ColumnPtr& column, size_t rows) {
  return column->size() == rows ? column : Take(*column, std::vector<RowIndex>(rows));
}

ColumnPtr StrictKernel::Run(const Type& result, Operands& operands) {
  std::vector<ColumnPtr> arguments(operands.count());
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = operands.Evaluate(i);
  Failure failure;
  ColumnPtr values = Apply(result, arguments, failure);
  if (!values) operands.Fail(failure.fault, arguments, failure.row);
  return values;
}

bool StrictKernel::IsNullable(const Expr& call) const {
  return traits_.gives_null ||
         std::ranges::any_of(call.arguments, [](auto& from) { return from->type.nullable(); });
}

ColumnPtr LoopKernel::Apply(const Type& result, std::span<const ColumnPtr> arguments,
                            Failure& failure) {
  size_t rows = 1;
  for (const ColumnPtr& argument : arguments) rows = std::max(rows, argument->size());
  const auto column = Column::Make(result, rows);
  if (faults_.size() < rows) faults_.resize(rows);
  const bool has_faults = Fill(arguments, *column, {faults_.data(), rows});

  for (const ColumnPtr& argument : arguments) AddNulls(*argument, *column);
  for (size_t row = 0; has_faults && row < rows; ++row) {
    if (faults_[row] == Fault::kNone || column->IsNull(row)) continue;
    if (faults_[row] != Fault::kNull && (traits().can_fail || !traits().gives_null)) {
      failure = {faults_[row], row};
      return nullptr;
    }
    column->MutableNulls()[row] = 1;
  }
  ZeroUnderNulls(*column);
  return column;
}

}  // namespace weir::expr
