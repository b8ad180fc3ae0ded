// Casts to rows and collections.

#include <algorithm>
#include <array>

#include "common/expr/functions/cast.h"

namespace weir::expr {
namespace {

class RowCastKernel final : public StrictKernel {
 public:
  explicit RowCastKernel(std::vector<StrictKernelPtr> fields)
      : StrictKernel({.can_fail = std::ranges::any_of(fields, &Kernel::CanFail)}),
        fields_(std::move(fields)) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                  Failure& failure) override {
    const Column& from = *arguments.front();
    std::vector<ColumnPtr> fields;
    for (size_t i = 0; i < fields_.size(); ++i) {
      fields.push_back(
          fields_[i]->Apply(result.fields()[i].type, from.fields().subspan(i, 1), failure));
      if (!fields.back()) return nullptr;
    }
    const auto row = Column::MakeRow(result, from.size(), std::move(fields));
    if (!from.nulls().empty()) std::ranges::copy(from.nulls(), row->MutableNulls().begin());
    return traits().gives_null ? WithoutFailedRows(from, row) : row;
  }

 private:
  // A field that has become NULL has failed, and takes its whole row with it.
  static ColumnPtr WithoutFailedRows(const Column& from, const ColumnPtr& cast) {
    const size_t null_row = from.size();
    std::vector<RowIndex> rows(from.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row] = row;
      for (size_t i = 0; i < from.fields().size(); ++i) {
        if (cast->fields()[i]->IsNull(row) && !from.fields()[i]->IsNull(row)) rows[row] = null_row;
      }
    }
    return Take(*Concatenate(std::array{cast, Column::MakeNulls(cast->type(), 1)}), rows);
  }

  std::vector<StrictKernelPtr> fields_;
};

}  // namespace

StrictKernelPtr NestedCast(const Type& from, const Type& to, bool null_on_fault,
                           const EvaluationContext& context) {
  if (to.id() != TypeId::kRow || from.id() != to.id() || from.fields().size() != to.fields().size())
    return nullptr;
  std::vector<StrictKernelPtr> fields;
  for (size_t i = 0; i < to.fields().size(); ++i) {
    fields.push_back(
        CastKernel(from.fields()[i].type, to.fields()[i].type, null_on_fault, context));
    if (!fields.back()) return nullptr;
  }
  return std::make_unique<RowCastKernel>(std::move(fields));
}

}  // namespace weir::expr
