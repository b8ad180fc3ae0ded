// Casts to rows and collections.

#include <algorithm>
#include <array>
#include <numeric>

#include "common/expr/functions/cast.h"
#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

std::vector<RowIndex> AllRowsOf(const Column& column) {
  std::vector<RowIndex> rows(column.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

class NestedCastKernel final : public StrictKernel {
 public:
  explicit NestedCastKernel(std::vector<StrictKernelPtr> fields)
      : StrictKernel({.can_fail = std::ranges::any_of(fields, &Kernel::CanFail)}),
        fields_(std::move(fields)) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments,
                  Failure& failure) override {
    // Elements that belong to no row must not fail, and a copy has none.
    const bool is_list = result.layout() == Layout::kList;
    const ColumnPtr from = is_list ? Take(*arguments[0], AllRowsOf(*arguments[0])) : arguments[0];
    std::vector<ColumnPtr> fields;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Type& type = result.fields()[i].type;
      fields.push_back(from->fields()[i]->size() == 0
                           ? Column::MakeNulls(type, 0)
                           : fields_[i]->Apply(type, from->fields().subspan(i, 1), failure));
      if (fields.back()) continue;
      RowIndex row = 0;
      while (PartsOf(*from, row).end() <= failure.row) ++row;
      failure.row = row;
      return nullptr;
    }
    if (!traits().gives_null) return Assemble(result, *from, std::move(fields));
    const std::vector<RowIndex> rows = RowsOrNullRow(*from, fields);
    const ColumnPtr cast = Assemble(result, *from, std::move(fields));
    return Take(*Concatenate(std::array{cast, Column::MakeNulls(result, 1)}), rows);
  }

 private:
  static ColumnPtr Assemble(const Type& type, const Column& from, std::vector<ColumnPtr> fields) {
    std::shared_ptr<Column> cast;
    if (type.id() == TypeId::kRow) {
      cast = Column::MakeRow(type, from.size(), std::move(fields));
    } else {
      std::vector<ListRef> lists(from.Values<ListRef>().begin(), from.Values<ListRef>().end());
      const bool keys_changed = type.id() != TypeId::kArray && fields[0] != from.fields()[0];
      if (keys_changed) DropRepeatedKeys(lists, fields);
      cast = Column::MakeList(type, lists, std::move(fields));
    }
    if (!from.nulls().empty()) std::ranges::copy(from.nulls(), cast->MutableNulls().begin());
    return cast;
  }

  // A part that has become NULL has failed, and its whole value gives way to one past the last row.
  static std::vector<RowIndex> RowsOrNullRow(const Column& from, std::span<const ColumnPtr> cast) {
    std::vector<RowIndex> rows = AllRowsOf(from);
    for (RowIndex& row : rows) {
      const ListRef parts = PartsOf(from, row);
      for (size_t field = 0; field < cast.size(); ++field) {
        for (RowIndex i = parts.begin; i < parts.end(); ++i) {
          if (cast[field]->IsNull(i) && !from.fields()[field]->IsNull(i)) row = from.size();
        }
      }
    }
    return rows;
  }

  std::vector<StrictKernelPtr> fields_;
};

}  // namespace

StrictKernelPtr NestedCast(const Type& from, const Type& to, bool null_on_fault,
                           const EvaluationContext& context) {
  if (from.id() != to.id() || from.fields().size() != to.fields().size()) return nullptr;
  std::vector<StrictKernelPtr> fields;
  for (size_t i = 0; i < to.fields().size(); ++i) {
    fields.push_back(
        CastKernel(from.fields()[i].type, to.fields()[i].type, null_on_fault, context));
    if (!fields.back()) return nullptr;
  }
  return std::make_unique<NestedCastKernel>(std::move(fields));
}

}  // namespace weir::expr
