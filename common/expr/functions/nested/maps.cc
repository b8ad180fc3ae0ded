// The functions of maps.

#include "common/expr/functions/nested/elements.h"

namespace weir::expr {
namespace {

enum class Part : uint8_t { kKeys, kValues, kEntries };

// A map is stored as these arrays, so no element is copied.
class PartKernel final : public StrictKernel {
 public:
  explicit PartKernel(Part part) : StrictKernel({}), part_(part) {}

  ColumnPtr Apply(const Type& result, std::span<const ColumnPtr> arguments, Failure&) override {
    const Column& maps = *arguments.front();
    const auto fields = maps.fields();
    const ColumnPtr elements =
        part_ == Part::kEntries
            ? Column::MakeRow(result.fields()[0].type, fields[0]->size(), {fields[0], fields[1]})
            : fields[part_ == Part::kKeys ? 0 : 1];
    const auto arrays = Column::MakeList(result, maps.Values<ListRef>(), {elements});
    if (!maps.nulls().empty()) std::ranges::copy(maps.nulls(), arrays->MutableNulls().begin());
    return arrays;
  }

 private:
  Part part_;
};

template <Part kPart>
Function PartFunction(std::string_view usage, std::string_view description) {
  const auto rule = [](Arguments& arguments) -> std::optional<Type> {
    if (arguments.size() != 1 || !IsA(TypeId::kMap, arguments[0])) return std::nullopt;
    const auto fields = arguments[0]->type.fields();
    if (kPart == Part::kEntries)
      return WithinLimits(Type::Array(Type::Row({fields[0], fields[1]})));
    return Type::Array(fields[kPart == Part::kKeys ? 0 : 1].type);
  };
  return {usage.substr(0, usage.find('(')), usage, description, rule,
          [](const Expr&) { return std::make_unique<PartKernel>(kPart); }};
}

std::optional<Type> ItemRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsA(TypeId::kMap, arguments[0]) ||
      !UnifyElements(arguments[0], arguments[1])) {
    return std::nullopt;
  }
  return arguments[0]->type.fields()[1].type.WithNullable(true);
}

Fault Item(const ArgumentRow& in, Elements& elements, Picks& picks) {
  const RowIndex position = in.IsNull(1) ? 0 : PositionOf(in, elements);
  if (position > 0) picks.push_back(elements.Of(in, 0).begin + position - 1);
  return Fault::kNone;
}

std::optional<Type> FromArraysRule(Arguments& arguments) {
  if (arguments.size() != 2 || !IsA(TypeId::kArray, arguments[0]) ||
      !IsA(TypeId::kArray, arguments[1])) {
    return std::nullopt;
  }
  return WithinLimits(Type::Map(ElementOf(arguments[0]), ElementOf(arguments[1])));
}

Fault FromArrays(const ArgumentRow& in, ColumnBuilder& out) {
  if (in.List(0).size != in.List(1).size) return Fault::kBadArgument;
  for (const size_t side : {0, 1}) {
    for (RowIndex i = in.List(side).begin; i < in.List(side).end(); ++i) {
      out.field(side).AddFrom(*in.column(side).fields()[0], i);
    }
  }
  out.Close();
  return Fault::kNone;
}

}  // namespace

void AddMaps(Registry& registry) {
  registry.Add({"ITEM", "map[key]", "The key's value, or NULL.", ItemRule,
                [](const Expr&) { return PickOne({.values = 1}, Item, /*field=*/1); }});
  registry.Add(PartFunction<Part::kKeys>("MAP_KEYS(map)", "An array of the keys."));
  registry.Add(PartFunction<Part::kValues>("MAP_VALUES(map)", "An array of the values."));
  registry.Add(
      PartFunction<Part::kEntries>("MAP_ENTRIES(map)", "An array of rows of `key` and `value`."));
  registry.Add({"MAP_FROM_ARRAYS", "MAP_FROM_ARRAYS(keys, as many values)",
                "A map from two arrays. A key that is repeated has its last value.", FromArraysRule,
                [](const Expr&) { return RowByRow(FromArrays, {.can_fail = true}); }});
  registry.Add({"MAP_UNION", "MAP_UNION(map, ...)",
                "The entries of all the maps. A key that is repeated has its last value.",
                [](Arguments& arguments) { return UnifyCollections(TypeId::kMap, arguments); },
                Picking<PickAll, Sources::kAll>});
}

}  // namespace weir::expr
