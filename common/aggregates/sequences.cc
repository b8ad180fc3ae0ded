// The aggregates whose result depends on the order of their rows.

#include <array>

#include "common/aggregates/collected.h"
#include "common/aggregates/families.h"
#include "common/data/column_builder.h"

namespace weir {
namespace {

template <bool kLast>
ColumnPtr ValueAtEnd(const Collected& collected, const Type& result) {
  ColumnBuilder out(result);
  for (const ListRef group : collected.groups) {
    if (group.size == 0) {
      out.AddNull();
    } else {
      out.AddFrom(*collected.values, kLast ? group.end() - 1 : group.begin);
    }
  }
  return out.Finish();
}

void AppendJoined(const Column& texts, ListRef group, std::string_view separator,
                  std::string& out) {
  for (RowIndex i = group.begin; i < group.end(); ++i) {
    if (i > group.begin) out += separator;
    out += texts.IsNull(i) ? "null" : texts.Values<StringRef>()[i].view();
  }
}

Type ListType(std::span<const Type> arguments) {
  if (arguments.empty() || arguments.size() > 2 || !arguments.front().IsText() ||
      !arguments.back().IsText()) {
    throw Invalid("takes a text and perhaps a separator; CAST other values to STRING");
  }
  return Type::String().WithNullable(arguments.front().nullable() || arguments.back().nullable());
}

ColumnPtr JoinTexts(const Collected& collected, const Type& result) {
  const std::string_view separator =
      collected.constant ? collected.constant->Values<StringRef>()[0].view() : ",";
  ColumnBuilder out(result);
  std::string text;
  for (const ListRef group : collected.groups) {
    text.clear();
    AppendJoined(*collected.values, group, separator, text);
    group.size == 0 ? out.AddNull() : out.AddString(text);
  }
  return out.Finish();
}

Type ArrayType(std::span<const Type> arguments) {
  const Type& element = WrappedArguments(arguments, 1)[0].type;
  return Type::Array(element).WithNullable(arguments[0].nullable() || element.nullable());
}

ColumnPtr MakeArrays(const Collected& collected, const Type& result) {
  const auto arrays = Column::MakeList(result, collected.groups, {collected.values->fields()[0]});
  for (size_t i = 0; i < collected.groups.size(); ++i) {
    if (collected.groups[i].size > 0) continue;
    arrays->MutableValues<ListRef>()[i] = {};
    arrays->SetNull(i);
  }
  return arrays;
}

Type JsonArrayType(std::span<const Type> arguments) {
  if (!WrappedArguments(arguments, 1)[0].type.IsText()) throw Invalid("takes JSON text");
  return JsonAggregateType();
}

ColumnPtr MakeJsonArrays(const Collected& collected, const Type& result) {
  ColumnBuilder out(result);
  std::string text;
  for (const ListRef group : collected.groups) {
    AppendJoined(*collected.values->fields()[0], group, ",", text = "[");
    out.AddString(text += ']');
  }
  return out.Finish();
}

using Takes = AggregateFunction::Takes;
constexpr auto kOnOrder = AggregateFunction::Depends::kOnOrder;

constexpr std::array kFunctions = {
    AggregateFunction{
        .name = "FIRST_VALUE",
        .usage = "FIRST_VALUE(value)",
        .description = "The first value to arrive that is not NULL.",
        .depends = kOnOrder,
        .result_type = [](std::span<const Type> types) { return OnlyArgument(types); },
        .make = Collecting<Keep::kFirst, ValueAtEnd<false>>},
    AggregateFunction{
        .name = "LAST_VALUE",
        .usage = "LAST_VALUE(value)",
        .description = "The last value to arrive that is not NULL.",
        .depends = kOnOrder,
        .result_type = [](std::span<const Type> types) { return OnlyArgument(types); },
        .make = Collecting<Keep::kLast, ValueAtEnd<true>>},
    AggregateFunction{.name = "LISTAGG",
                      .usage = "LISTAGG(text [, separator])",
                      .description = "The texts in order of arrival, with commas by default.",
                      .depends = kOnOrder,
                      .check_constant = [](const Column&) {},
                      .result_type = ListType,
                      .make = Collecting<Keep::kAll, JoinTexts>},
    AggregateFunction{.name = "ARRAY_AGG",
                      .usage = "ARRAY_AGG(value [RESPECT NULLS | IGNORE NULLS])",
                      .description = "The values in order of arrival, with NULLs by default.",
                      .depends = kOnOrder,
                      .takes = Takes::kRow,
                      .keeps_nulls = true,
                      .result_type = ArrayType,
                      .make = Collecting<Keep::kAll, MakeArrays>},
    AggregateFunction{.name = "ARRAY_AGG IGNORE NULLS",
                      .usage = "ARRAY_AGG(value IGNORE NULLS)",
                      .depends = kOnOrder,
                      .takes = Takes::kRow,
                      .result_type = ArrayType,
                      .make = Collecting<Keep::kAll, MakeArrays>},
    AggregateFunction{.name = "JSON_ARRAYAGG NULL ON NULL",
                      .usage = "JSON_ARRAYAGG(value NULL ON NULL)",
                      .depends = kOnOrder,
                      .takes = Takes::kRowWithJson,
                      .keeps_nulls = true,
                      .result_type = JsonArrayType,
                      .make = Collecting<Keep::kAll, MakeJsonArrays>},
    AggregateFunction{.name = "JSON_ARRAYAGG",
                      .usage = "JSON_ARRAYAGG(value [ABSENT ON NULL | NULL ON NULL])",
                      .description = "A JSON array in order of arrival, without NULLs by default.",
                      .depends = kOnOrder,
                      .takes = Takes::kRowWithJson,
                      .result_type = JsonArrayType,
                      .make = Collecting<Keep::kAll, MakeJsonArrays>},
};

}  // namespace

std::span<const AggregateFunction> Sequences() { return kFunctions; }

}  // namespace weir
