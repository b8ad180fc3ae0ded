// Equality of collections. They have no order, and that of a map's entries does not count.

#include "common/expr/coercion.h"
#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

constexpr Sources kTwoValues = {.collections = 0, .values = 2};

template <bool kGivesNull>
std::optional<Type> EqualityRule(Arguments& arguments) {
  const auto type = arguments.size() == 2 ? Unify(arguments) : std::nullopt;
  if (!type || type->layout() != Layout::kList) return std::nullopt;
  return Type(TypeId::kBoolean).WithNullable(kGivesNull && type->nullable());
}

bool HoldsNull(const Column& column, RowIndex row) {
  if (column.IsNull(row)) return true;
  const ListRef parts = PartsOf(column, row);
  for (const ColumnPtr& field : column.fields()) {
    for (RowIndex i = parts.begin; i < parts.end(); ++i) {
      if (HoldsNull(*field, i)) return true;
    }
  }
  return false;
}

bool AreSame(const ArgumentRow& in, Elements& sides) {
  return sides.AreEqual(sides.Of(in, 0).begin, sides.Of(in, 1).begin);
}

template <bool kEqual>
KernelPtr EqualKernel(const Expr& /*call*/) {
  return Measure(kTwoValues, [](const ArgumentRow& in, Elements& sides) -> std::optional<int64_t> {
    if (in.IsNull(0) || in.IsNull(1)) return std::nullopt;
    return (AreSame(in, sides) && !HoldsNull(in.column(0), in.index(0))) == kEqual;
  });
}

template <bool kSame>
KernelPtr SameKernel(const Expr& /*call*/) {
  return Measure(kTwoValues, [](const ArgumentRow& in, Elements& sides) -> std::optional<int64_t> {
    return AreSame(in, sides) == kSame;
  });
}

}  // namespace

void AddEquality(Registry& registry) {
  constexpr std::string_view kUsage = "two collections of one kind";
  registry.Add({"=", "collection = collection",
                "Whether they hold equal values. A NULL within equals nothing.", EqualityRule<true>,
                EqualKernel<true>});
  registry.Add({"<>", kUsage, "", EqualityRule<true>, EqualKernel<false>});
  registry.Add({"IS DISTINCT FROM", kUsage, "", EqualityRule<false>, SameKernel<false>});
  registry.Add({"IS NOT DISTINCT FROM", kUsage, "", EqualityRule<false>, SameKernel<true>});
}

}  // namespace weir::expr
