#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/data/key_encoding.h"
#include "common/expr/function.h"
#include "common/expr/nested_kernel.h"

// What the functions of collections share. Most only choose among the elements of their arguments,
// so they work on numbers, whatever the type, and the values are copied once for a whole batch.
namespace weir::expr {

// The rows of its column's fields that a nested value takes up.
inline ListRef PartsOf(const Column& column, RowIndex row) {
  return column.layout() == Layout::kList ? column.Values<ListRef>()[row] : ListRef{row, 1};
}

// Which leading arguments bring elements: so many collections, and then so many single values. A
// NULL among the latter is an element; any other NULL argument makes the result NULL.
struct Sources {
  static constexpr size_t kAll = ~size_t{0};

  size_t collections = 1;
  size_t values = 0;
};

// The elements of a call's arguments for a batch, numbered across the arguments. Those of a MAP are
// its keys.
class Elements {
 public:
  // `arguments` must outlive it.
  Elements(std::span<const ColumnPtr> arguments, Sources sources);

  size_t rows() const { return rows_; }
  bool GivesNull(const ArgumentRow& in) const;
  ListRef Of(const ArgumentRow& in, size_t argument) const;

  bool IsNull(RowIndex element) const { return column_->IsNull(element); }
  // These take NULL as a value like any other, and as the lowest.
  bool AreEqual(RowIndex left, RowIndex right);
  std::string_view SortKeyOf(RowIndex element);

  // All elements by their numbers, or for field 1 the values of the maps among the arguments.
  ColumnPtr Field(size_t index) const;

 private:
  std::span<const ColumnPtr> arguments_;
  size_t collections_;
  size_t rows_ = 1;
  std::vector<RowIndex> firsts_;  // By argument that brings elements.
  ColumnPtr column_;
  std::optional<KeyEncoder> keys_;  // Made on first need.
};

using Picks = std::vector<RowIndex>;

// Appends the elements of one row's result.
using Picker = Fault (*)(const ArgumentRow& in, Elements& elements, Picks& picks);

// Gives an ARRAY or a MAP of the picks.
KernelPtr PickMany(Sources sources, Picker pick);
// Gives a field of the one pick, or NULL if there is none.
KernelPtr PickOne(Sources sources, Picker pick, size_t field = 0, bool can_fail = false);
// Gives an integer, or a BOOLEAN that says whether it is above zero.
KernelPtr Measure(Sources sources,
                  std::optional<int64_t> (*measure)(const ArgumentRow& in, Elements& elements));

// For Function::kernel.
template <Picker kPick, size_t kCollections = 1, size_t kValues = 0>
KernelPtr Picking(const Expr& /*call*/) {
  return PickMany({kCollections, kValues}, kPick);
}

// Picks every element of every argument.
Fault PickAll(const ArgumentRow& in, Elements& elements, Picks& picks);
void Append(ListRef elements, Picks& picks);

// From 1, of the value in argument 1 within the collection in argument 0; or else 0.
RowIndex PositionOf(const ArgumentRow& in, Elements& elements);

// For type rules.
bool IsA(TypeId id, const ExprPtr& argument);
const Type& ElementOf(const ExprPtr& collection);
bool AnyIsNullable(std::span<const ExprPtr> arguments);
// Coerces the elements, or keys, and the value to a common type, which it returns.
std::optional<Type> UnifyElements(ExprPtr& collection, ExprPtr& value);
// The common type of one or more collections of one kind.
std::optional<Type> UnifyCollections(TypeId id, Arguments& arguments);
// Returns the type, or throws if nothing could walk it: ROW(r, r) doubles one.
Type WithinLimits(Type type);

// Each is declared in the file of its name.
void AddConstructors(Registry& registry);
void AddArrays(Registry& registry);
void AddArraySearches(Registry& registry);
void AddMaps(Registry& registry);
void AddEquality(Registry& registry);

}  // namespace weir::expr
