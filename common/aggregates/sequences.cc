// The aggregates whose result depends on the order of their rows.

#include <array>

#include "common/aggregates/collected.h"
#include "common/aggregates/families.h"
#include "common/data/column_builder.h"
#include "common/data/key_encoding.h"
#include "common/data/packing.h"

namespace weir {
namespace {

// Keeps the value with the least arrival, or with the greatest.
class EndValues final : public Accumulators {
 public:
  EndValues(Type result, bool last) : result_(std::move(result)), last_(last) {}

  void Resize(size_t groups) override { states_.resize(groups); }
  void Clear(GroupIndex group) override { states_[group] = {}; }

  void Add(std::span<const GroupIndex> groups, const Batch& arguments) override {
    const auto arrivals = arguments.columns[0]->Values<int64_t>();
    values_.Encode(arguments, std::array<uint32_t, 1>{1});
    for (size_t i = 0; i < groups.size(); ++i) {
      // The winner comes first, so that the others are not copied.
      const size_t row = last_ ? groups.size() - 1 - i : i;
      if (!arguments.columns[1]->IsNull(row)) Offer(groups[row], arrivals[row], values_[row]);
    }
  }

  void Pack(GroupIndex first, std::span<std::string> packed) const override {
    for (size_t i = 0; i < packed.size(); ++i) {
      PackNested(packed[i], [&] {
        PackSigned(states_[first + i].arrival, packed[i]);
        packed[i] += states_[first + i].value;
      });
    }
  }

  void Merge(std::span<const GroupIndex> groups, std::span<std::string_view> packed) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      std::string_view bytes = UnpackString(packed[i]);
      const int64_t arrival = UnpackSigned(bytes);
      if (!bytes.empty()) Offer(groups[i], arrival, bytes);
    }
  }

  ColumnPtr Results() const override {
    values_.Encode({1, {Column::MakeNulls(result_, 1)}}, std::array<uint32_t, 1>{0});
    std::vector<std::string_view> values;
    for (const State& state : states_) {
      values.push_back(state.value.empty() ? values_[0] : state.value);
    }
    return DecodeKeyColumn(result_, values);
  }

 private:
  struct State {
    int64_t arrival = 0;
    std::string value;  // Encoded as a key, or empty.
  };

  void Offer(GroupIndex group, int64_t arrival, std::string_view value) {
    State& state = states_[group];
    if (!state.value.empty() && (arrival > state.arrival) != last_) return;
    state.arrival = arrival;
    state.value = value;
  }

  const Type result_;
  const bool last_;
  std::vector<State> states_;
  mutable KeyEncoder values_;
};

template <bool kLast>
std::unique_ptr<Accumulators> MakeEndValues(const AggregateSetup& setup) {
  return std::make_unique<EndValues>(setup.result, kLast);
}

Type EndValueType(std::span<const Type> arguments) { return OnlyArgument(arguments); }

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
  const auto& arguments = collected.arguments;
  ColumnBuilder out(result);
  std::string text;
  for (const ListRef group : collected.groups) {
    if (group.size == 0) {
      out.AddNull();
      continue;
    }
    const std::string_view separator =
        arguments.size() > 1 ? arguments[1]->Values<StringRef>()[group.begin].view() : ",";
    AppendJoined(*arguments[0], group, separator, text = "");
    out.AddString(text);
  }
  return out.Finish();
}

Type ArrayType(std::span<const Type> arguments) {
  const Type& element = WrappedArguments(arguments, 1)[0].type;
  return Type::Array(element).WithNullable(arguments[0].nullable() || element.nullable());
}

ColumnPtr MakeArrays(const Collected& collected, const Type& result) {
  const auto arrays =
      Column::MakeList(result, collected.groups, {collected.arguments[0]->fields()[0]});
  for (size_t i = 0; i < collected.groups.size(); ++i) {
    if (collected.groups[i].size == 0) arrays->SetNull(i);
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
    AppendJoined(*collected.arguments[0]->fields()[0], group, ",", text = "[");
    out.AddString(text += ']');
  }
  return out.Finish();
}

using Depends = AggregateFunction::Depends;
using Takes = AggregateFunction::Takes;

constexpr AggregateFunction Arrays(std::string_view name, bool keeps_nulls,
                                   std::string_view description = "") {
  return {.name = name,
          .usage = "ARRAY_AGG(value [RESPECT NULLS | IGNORE NULLS])",
          .description = description,
          .depends = Depends::kOnAllValues,
          .ordered = true,
          .takes = Takes::kRow,
          .keeps_nulls = keeps_nulls,
          .result_type = ArrayType,
          .make = Collecting<MakeArrays>};
}

constexpr AggregateFunction JsonArrays(std::string_view name, bool keeps_nulls,
                                       std::string_view description = "") {
  return {.name = name,
          .usage = "JSON_ARRAYAGG(value [ABSENT ON NULL | NULL ON NULL])",
          .description = description,
          .depends = Depends::kOnAllValues,
          .ordered = true,
          .takes = Takes::kRowWithJson,
          .keeps_nulls = keeps_nulls,
          .result_type = JsonArrayType,
          .make = Collecting<MakeJsonArrays>};
}

constexpr std::array kFunctions = {
    AggregateFunction{.name = "FIRST_VALUE",
                      .usage = "FIRST_VALUE(value)",
                      .description = "The first value to arrive that is not NULL.",
                      .depends = Depends::kOnLeastValue,
                      .ordered = true,
                      .result_type = EndValueType,
                      .make = MakeEndValues<false>},
    AggregateFunction{.name = "LAST_VALUE",
                      .usage = "LAST_VALUE(value)",
                      .description = "The last value to arrive that is not NULL.",
                      .depends = Depends::kOnGreatestValue,
                      .ordered = true,
                      .result_type = EndValueType,
                      .make = MakeEndValues<true>},
    AggregateFunction{.name = "LISTAGG",
                      .usage = "LISTAGG(text [, separator])",
                      .description = "The texts in order of arrival, with commas by default.",
                      .depends = Depends::kOnAllValues,
                      .ordered = true,
                      .check_constant = [](const Column&) {},
                      .result_type = ListType,
                      .make = Collecting<JoinTexts>},
    Arrays("ARRAY_AGG", true, "The values in order of arrival, with NULLs by default."),
    Arrays("ARRAY_AGG IGNORE NULLS", false),
    JsonArrays("JSON_ARRAYAGG", false,
               "A JSON array in order of arrival, without NULLs by default."),
    JsonArrays("JSON_ARRAYAGG NULL ON NULL", true),
};

}  // namespace

std::span<const AggregateFunction> Sequences() { return kFunctions; }

}  // namespace weir
