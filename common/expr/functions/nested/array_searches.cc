// The functions that give one element of an array, or one fact about it.

#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

bool Array(ExprPtr& argument) { return IsA(TypeId::kArray, argument); }
bool Collection(ExprPtr& argument) { return argument->type.layout() == Layout::kList; }
bool TextArray(ExprPtr& argument) { return Array(argument) && ElementOf(argument).IsText(); }

std::optional<Type> ElementRule(Arguments& arguments) {
  if (arguments.size() != 1 || !Array(arguments[0])) return std::nullopt;
  return ElementOf(arguments[0]).WithNullable(true);
}

std::optional<Type> ExtremeRule(Arguments& arguments) {
  const auto type = ElementRule(arguments);
  return type && !type->IsNested() ? type : std::nullopt;
}

std::optional<Type> ItemRule(Arguments& arguments) {
  if (arguments.size() != 2 || !Array(arguments[0]) || !Integer(arguments[1])) return std::nullopt;
  return ElementOf(arguments[0]).WithNullable(true);
}

template <TypeId kResult>
std::optional<Type> SearchRule(Arguments& arguments) {
  if (arguments.size() != 2 || !Array(arguments[0]) || !UnifyElements(arguments[0], arguments[1])) {
    return std::nullopt;
  }
  const bool finds_null = kResult == TypeId::kBoolean;
  return Type(kResult).WithNullable(AnyIsNullable(std::span(arguments).first(finds_null ? 1 : 2)));
}

Fault Item(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  const int64_t position = in.Get<int64_t>(1);
  if (position >= 1 && position <= array.size) picks.push_back(array.begin + position - 1);
  return Fault::kNone;
}

// A constant 0 is nearly always someone counting from there.
KernelPtr ItemKernel(const Expr& call) {
  const int64_t* position = ConstantOf<int64_t>(*call.arguments[1]);
  if (position != nullptr && *position < 1) {
    throw Invalid("an array's positions start at 1, so {} holds nothing", *position);
  }
  return PickOne({}, Item);
}

Fault OnlyElement(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  Append(array, picks);
  return array.size > 1 ? Fault::kBadArgument : Fault::kNone;
}

template <bool kGreatest>
Fault Extreme(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const ListRef array = elements.Of(in, 0);
  std::optional<RowIndex> best;
  for (RowIndex i = array.begin; i < array.end(); ++i) {
    if (elements.IsNull(i)) continue;
    if (!best || (elements.SortKeyOf(i) > elements.SortKeyOf(*best)) == kGreatest) best = i;
  }
  if (best) picks.push_back(*best);
  return Fault::kNone;
}

std::optional<int64_t> Contains(const ArgumentRow& in, Elements& elements) {
  return PositionOf(in, elements);
}

std::optional<int64_t> Position(const ArgumentRow& in, Elements& elements) {
  return in.IsNull(1) ? std::nullopt : Contains(in, elements);
}

Fault Cardinality(const ArgumentRow& in, ColumnBuilder& out) {
  out.Add<int64_t>(in.List(0).size);
  return Fault::kNone;
}

KernelPtr JoinKernel(const Expr& /*call*/) {
  return RowByRow([text = std::string()](const ArgumentRow& in, ColumnBuilder& out) mutable {
    const Column& texts = *in.column(0).fields()[0];
    text.clear();
    bool is_first = true;
    for (RowIndex i = in.List(0).begin; i < in.List(0).end(); ++i) {
      if (texts.IsNull(i) && in.count() < 3) continue;
      if (!std::exchange(is_first, false)) text += in.Text(1);
      text += texts.IsNull(i) ? in.Text(2) : texts.Values<StringRef>()[i].view();
      if (text.size() > kMaxResultBytes) return Fault::kTooLong;
    }
    out.AddString(text);
    return Fault::kNone;
  });
}

}  // namespace

void AddArraySearches(Registry& registry) {
  registry.Add({"ITEM", "array[position]", "The element at a position from 1, or NULL.", ItemRule,
                ItemKernel});
  registry.Add({"ELEMENT", "ELEMENT(array of at most one)",
                "The only element; NULL if there is none, and an error if there are more.",
                ElementRule,
                [](const Expr&) { return PickOne({}, OnlyElement, 0, /*can_fail=*/true); }});
  registry.Add({"CARDINALITY", "CARDINALITY(collection)",
                "The number of an array's elements, or of the keys of a map or multiset.",
                Signature({Collection}, Type(TypeId::kInt)),
                [](const Expr&) { return RowByRow(Cardinality); }});
  registry.Add({"ARRAY_CONTAINS", "ARRAY_CONTAINS(array, value)",
                "Whether an element is the value, which may be NULL.", SearchRule<TypeId::kBoolean>,
                [](const Expr&) { return Measure({.values = 1}, Contains); }});
  registry.Add({"ARRAY_POSITION", "ARRAY_POSITION(array, value)",
                "The first position of the value, from 1, or else 0.", SearchRule<TypeId::kInt>,
                [](const Expr&) { return Measure({.values = 1}, Position); }});
  registry.Add({"ARRAY_MIN", "ARRAY_MIN(array)", "The least element that is not NULL.", ExtremeRule,
                [](const Expr&) { return PickOne({}, Extreme<false>); }});
  registry.Add({"ARRAY_MAX", "ARRAY_MAX(array)", "The greatest element that is not NULL.",
                ExtremeRule, [](const Expr&) { return PickOne({}, Extreme<true>); }});
  registry.Add({"ARRAY_JOIN", "ARRAY_JOIN(array of texts, separator [, for_null])",
                "The texts with the separator between them. By default NULLs are left out.",
                Signature({TextArray, Text, Text}, Type::String(), 1), JoinKernel});
}

}  // namespace weir::expr
