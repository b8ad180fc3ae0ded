#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "common/data/column_builder.h"
#include "common/expr/kernel.h"

namespace weir::expr {

// One row of a call's arguments.
class ArgumentRow {
 public:
  ArgumentRow(std::span<const ColumnPtr> columns, size_t row) : columns_(columns), row_(row) {}

  size_t count() const { return columns_.size(); }
  const Column& column(size_t argument) const { return *columns_[argument]; }
  // Where the row lies in column(argument).
  size_t index(size_t argument) const { return row_ & IndexMask(column(argument)); }

  bool IsNull(size_t argument) const { return column(argument).IsNull(index(argument)); }
  template <typename T>
  const T& Get(size_t argument) const {
    return column(argument).Values<T>()[index(argument)];
  }
  std::string_view Text(size_t argument) const { return Get<StringRef>(argument).view(); }
  // The rows of column(argument).fields() that a collection holds.
  ListRef List(size_t argument) const { return Get<ListRef>(argument); }

 private:
  std::span<const ColumnPtr> columns_;
  size_t row_;
};

// Adds one value to `out`, or returns why there is none; what it has added is then dropped.
using RowLogic = std::function<Fault(const ArgumentRow& in, ColumnBuilder& out)>;

// Like Vectorize, for a function that takes or gives nested values. `logic` is not called for a row
// in which an argument is NULL.
StrictKernelPtr RowByRow(RowLogic logic, StrictKernel::Traits traits = {});

// Shows `logic` the NULL arguments too. The type rule says whether the result may be NULL.
KernelPtr RowByRowWithNulls(RowLogic logic, bool can_fail = false);

}  // namespace weir::expr
