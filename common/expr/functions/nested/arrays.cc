// The functions that make an array of the elements of others.

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

using Keys = absl::flat_hash_set<std::string_view>;

// The rule of a function of an array and further parameters, of which the first `required` must be
// given. The result has the array's type.
Function::TypeRule SameArray(std::vector<Parameter> further = {}, size_t required = 0) {
  const size_t optional = further.size() - required;
  further.insert(further.begin(), [](ExprPtr& array) { return IsA(TypeId::kArray, array); });
  return
      [fits = Signature(further, Type(), optional)](Arguments& arguments) -> std::optional<Type> {
        if (!fits(arguments)) return std::nullopt;
        return arguments[0]->type.WithNullable(AnyIsNullable(arguments));
      };
}

template <bool kAdds>
std::optional<Type> ArrayAndElementRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsA(TypeId::kArray, arguments[0])) return std::nullopt;
  const auto element = UnifyElements(arguments[0], arguments[1]);
  if (!element) return std::nullopt;
  const Type& array = arguments[0]->type;
  return kAdds ? Type::Array(*element).WithNullable(array.nullable()) : array;
}

std::optional<Type> ArraysRule(Arguments& arguments) {
  return UnifyCollections(TypeId::kArray, arguments);
}

std::optional<Type> TwoArraysRule(Arguments& arguments) {
  return arguments.size() == 2 ? ArraysRule(arguments) : std::nullopt;
}

std::optional<Type> SortRule(Arguments& arguments) {
  const auto type = SameArray({Boolean, Boolean})(arguments);
  return type && !ElementOf(arguments[0]).IsNested() ? type : std::nullopt;
}

Fault Prepend(const ArgumentRow& in, Elements& elements, Picks& picks) {
  Append(elements.Of(in, 1), picks);
  Append(elements.Of(in, 0), picks);
  return Fault::kNone;
}

Fault Remove(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  const RowIndex unwanted = elements.Of(in, 1).begin;
  for (RowIndex i = array.begin; i < array.end(); ++i) {
    if (!elements.AreEqual(i, unwanted)) picks.push_back(i);
  }
  return Fault::kNone;
}

Fault Reverse(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  for (RowIndex i = array.end(); i > array.begin; --i) picks.push_back(i - 1);
  return Fault::kNone;
}

// As in Flink, position 0 is taken for 1.
Fault Slice(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  const auto position = [&](size_t argument) {
    const int64_t given = argument < in.count() ? in.Get<int64_t>(argument) : array.size;
    const int64_t from_start = given < 0 ? given + array.size + 1 : given;
    return from_start == 0 ? 1 : from_start;
  };
  const int64_t last = std::min<int64_t>(position(2), array.size);
  for (int64_t i = std::max<int64_t>(position(1), 1); i <= last; ++i) {
    picks.push_back(array.begin + i - 1);
  }
  return Fault::kNone;
}

Fault Sort(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const bool ascending = in.count() < 2 || in.Get<bool>(1);
  const bool nulls_first = in.count() < 3 ? ascending : in.Get<bool>(2);
  const ListRef array = elements.Of(in, 0);
  Append(array, picks);
  std::sort(picks.end() - array.size, picks.end(), [&](RowIndex left, RowIndex right) {
    if (elements.IsNull(left) != elements.IsNull(right))
      return elements.IsNull(left) == nulls_first;
    const auto order = elements.SortKeyOf(left) <=> elements.SortKeyOf(right);
    return order == 0 ? left < right : (order < 0) == ascending;
  });
  return Fault::kNone;
}

// Empty. It keeps its memory from row to row.
Keys& ScratchKeys() {
  thread_local Keys keys;
  keys.clear();
  return keys;
}

Keys& KeysOf(ListRef array, Elements& elements) {
  Keys& keys = ScratchKeys();
  for (RowIndex i = array.begin; i < array.end(); ++i) keys.insert(elements.SortKeyOf(i));
  return keys;
}

void AppendUnseen(ListRef array, Elements& elements, Keys& seen, Picks& picks) {
  for (RowIndex i = array.begin; i < array.end(); ++i) {
    if (seen.insert(elements.SortKeyOf(i)).second) picks.push_back(i);
  }
}

Fault Union(const ArgumentRow& in, Elements& elements, Picks& picks) {
  Keys& seen = ScratchKeys();
  for (size_t i = 0; i < in.count(); ++i) AppendUnseen(elements.Of(in, i), elements, seen, picks);
  return Fault::kNone;
}

Fault Except(const ArgumentRow& in, Elements& elements, Picks& picks) {
  AppendUnseen(elements.Of(in, 0), elements, KeysOf(elements.Of(in, 1), elements), picks);
  return Fault::kNone;
}

Fault Intersect(const ArgumentRow& in, Elements& elements, Picks& picks) {
  Keys& wanted = KeysOf(elements.Of(in, 1), elements);
  const ListRef array = elements.Of(in, 0);
  for (RowIndex i = array.begin; i < array.end(); ++i) {
    if (wanted.erase(elements.SortKeyOf(i)) > 0) picks.push_back(i);
  }
  return Fault::kNone;
}

}  // namespace

void AddArrays(Registry& registry) {
  registry.Add({"ARRAY_APPEND", "ARRAY_APPEND(array, value)", "The array and then the value.",
                ArrayAndElementRule<true>, Picking<PickAll, 1, 1>});
  registry.Add({"ARRAY_PREPEND", "ARRAY_PREPEND(array, value)", "The value and then the array.",
                ArrayAndElementRule<true>, Picking<Prepend, 1, 1>});
  registry.Add({"ARRAY_REMOVE", "ARRAY_REMOVE(array, value)",
                "The elements other than the value, which may be NULL.", ArrayAndElementRule<false>,
                Picking<Remove, 1, 1>});
  registry.Add({"ARRAY_CONCAT", "ARRAY_CONCAT(array, ...)", "The elements of all the arrays.",
                ArraysRule, Picking<PickAll, Sources::kAll>});
  registry.Add({"ARRAY_REVERSE", "ARRAY_REVERSE(array)", "The elements from last to first.",
                SameArray(), Picking<Reverse>});
  registry.Add({"ARRAY_SLICE", "ARRAY_SLICE(array, first [, last])",
                "The elements at these positions, from 1; negative ones count from the end.",
                SameArray({Integer, Integer}, 1), Picking<Slice>});
  registry.Add({"ARRAY_SORT", "ARRAY_SORT(array [, ascending [, nulls_first]])",
                "The elements, which are not nested, in order; by default ascending, NULL lowest.",
                SortRule, Picking<Sort>});
  registry.Add({"ARRAY_DISTINCT", "ARRAY_DISTINCT(array)", "The first of each element.",
                SameArray(), Picking<Union>});
  registry.Add({"ARRAY_UNION", "ARRAY_UNION(array, array)", "The elements of either, each once.",
                TwoArraysRule, Picking<Union, 2>});
  registry.Add({"ARRAY_INTERSECT", "ARRAY_INTERSECT(array, array)",
                "The elements of the first that the second has, each once.", TwoArraysRule,
                Picking<Intersect, 2>});
  registry.Add({"ARRAY_EXCEPT", "ARRAY_EXCEPT(array, array)",
                "The elements of the first that the second lacks, each once.", TwoArraysRule,
                Picking<Except, 2>});
}

}  // namespace weir::expr
