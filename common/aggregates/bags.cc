// The aggregates that need all their values, in no particular order.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "common/aggregates/collected.h"
#include "common/aggregates/families.h"
#include "common/base/text.h"
#include "common/data/column_builder.h"
#include "common/data/decimal.h"
#include "common/data/json_text.h"

namespace weir {
namespace {

ColumnPtr MakeMultisets(const Collected& collected, const Type& result) {
  const auto counts = Column::Make(result.fields()[1].type, collected.counts.size());
  for (size_t i = 0; i < counts->size(); ++i) {
    if (collected.counts[i] > std::numeric_limits<int32_t>::max()) {
      throw Invalid("a value's count overflows INT; use GROUP BY and COUNT(*)");
    }
    counts->MutableValues<int64_t>()[i] = collected.counts[i];
  }
  return Column::MakeList(result, collected.groups, {collected.arguments[0], counts});
}

ColumnPtr OnlyValues(const Collected& collected, const Type& result) {
  ColumnBuilder out(result);
  for (const ListRef group : collected.groups) {
    if (group.size == 0) {
      out.AddNull();
    } else if (group.size == 1 && collected.counts[group.begin] == 1) {
      out.AddFrom(*collected.arguments[0]->fields()[0], group.begin);
    } else {
      throw Invalid("there is more than one row where a single value is needed");
    }
  }
  return out.Finish();
}

Type JsonObjectType(std::span<const Type> arguments) {
  const std::span<const Field> entry = WrappedArguments(arguments, 2);
  if (!entry[0].type.IsText() || !entry[1].type.IsText()) {
    throw Invalid("takes a text as the key; CAST it to STRING");
  }
  return JsonAggregateType();
}

ColumnPtr MakeJsonObjects(const Collected& collected, const Type& result) {
  const Column& key_column = *collected.arguments[0]->fields()[0];
  const auto keys = key_column.Values<StringRef>();
  const Column& values = *collected.arguments[0]->fields()[1];
  ColumnBuilder out(result);
  std::string text;
  for (const ListRef group : collected.groups) {
    text = "{";
    for (RowIndex i = group.begin; i < group.end(); ++i) {
      if (key_column.IsNull(i)) throw Invalid("a key is NULL");
      if (collected.counts[i] > 1 || (i > group.begin && keys[i] == keys[i - 1])) {
        throw Invalid("the key {} is there twice; keys must be unique", Quoted(keys[i].view()));
      }
      if (i > group.begin) text += ',';
      AppendJsonString(keys[i].view(), text);
      (text += ':') += values.IsNull(i) ? "null" : values.Values<StringRef>()[i].view();
    }
    out.AddString(text += '}');
  }
  return out.Finish();
}

double NumberAt(const Column& numbers, size_t row) {
  if (numbers.layout() == Layout::kDouble) return numbers.Values<double>()[row];
  return DecimalToDouble(numbers.layout() == Layout::kInt128 ? numbers.Values<Int128>()[row]
                                                             : numbers.Values<int64_t>()[row],
                         numbers.type().scale());
}

// Of a number, or of an ARRAY of them.
std::vector<double> FractionsOf(const Column& constant, RowIndex row) {
  const bool is_array = constant.layout() == Layout::kList;
  const Column& numbers = is_array ? *constant.fields()[0] : constant;
  const ListRef rows = is_array ? constant.Values<ListRef>()[row] : ListRef{row, 1};
  std::vector<double> fractions;
  for (RowIndex i = rows.begin; i < rows.end(); ++i) {
    const double fraction = fractions.emplace_back(NumberAt(numbers, i));
    if (!(fraction >= 0 && fraction <= 1) || (is_array && numbers.IsNull(i))) {
      throw Invalid("the percentage of PERCENTILE must be between 0.0 and 1.0");
    }
  }
  return fractions;
}

Type PercentileType(std::span<const Type> arguments) {
  const bool is_array = arguments.size() > 1 && arguments[1].id() == TypeId::kArray;
  if (arguments.size() < 2 || arguments.size() > 3 || !arguments[0].IsNumeric() ||
      !(is_array ? arguments[1].fields()[0].type : arguments[1]).IsNumeric() ||
      (arguments.size() == 3 && !arguments[2].IsInteger())) {
    throw Invalid("takes a number, a percentage or an ARRAY of them, and perhaps an integer");
  }
  return is_array ? Type::Array(Type(TypeId::kDouble)) : Type(TypeId::kDouble);
}

// `totals` says how many rows there are up to each value of the group, which begins at `first`.
double Interpolate(const Column& values, RowIndex first, std::span<const Int128> totals,
                   double fraction) {
  const auto value_at = [&](double rank) {
    const auto found =
        std::upper_bound(totals.begin(), totals.end() - 1, static_cast<Int128>(rank));
    return NumberAt(values, first + (found - totals.begin()));
  };
  const double rank = fraction * static_cast<double>(totals.back() - 1);
  const double below = value_at(std::floor(rank));
  const double above = value_at(std::ceil(rank));
  if (below == above) return below;
  return (std::ceil(rank) - rank) * below + (rank - std::floor(rank)) * above;
}

// How many rows there are up to each value of the group. A frequency below 1 counts for nothing.
void AddUpFrequencies(const Collected& collected, ListRef group, std::vector<Int128>& totals) {
  const auto& arguments = collected.arguments;
  totals.clear();
  Int128 total = 0;
  for (RowIndex i = group.begin; i < group.end(); ++i) {
    const int64_t frequency = arguments.size() > 2 ? arguments[2]->Values<int64_t>()[i] : 1;
    totals.push_back(total += Int128{collected.counts[i]} * std::max<int64_t>(frequency, 0));
  }
}

ColumnPtr Percentiles(const Collected& collected, const Type& result) {
  ColumnBuilder out(result);
  ColumnBuilder& numbers = result.IsNested() ? out.field(0) : out;
  std::vector<double> fractions;
  std::vector<Int128> totals;
  for (const ListRef group : collected.groups) {
    AddUpFrequencies(collected, group, totals);
    if (totals.empty() || totals.back() == 0) {
      out.AddNull();
      continue;
    }
    if (fractions.empty()) fractions = FractionsOf(*collected.arguments[1], group.begin);
    for (const double fraction : fractions) {
      numbers.Add(Interpolate(*collected.arguments[0], group.begin, totals, fraction));
    }
    if (result.IsNested()) out.Close();
  }
  return out.Finish();
}

using Takes = AggregateFunction::Takes;
constexpr auto kOnAllValues = AggregateFunction::Depends::kOnAllValues;

constexpr AggregateFunction JsonObjects(std::string_view name, bool keeps_nulls,
                                        std::string_view description = "") {
  return {.name = name,
          .usage = "JSON_OBJECTAGG([KEY] text VALUE value [NULL ON NULL | ABSENT ON NULL])",
          .description = description,
          .depends = kOnAllValues,
          .takes = Takes::kRowWithJson,
          .keeps_nulls = keeps_nulls,
          .result_type = JsonObjectType,
          .make = Collecting<MakeJsonObjects>};
}

constexpr std::array kFunctions = {
    AggregateFunction{.name = "COLLECT",
                      .usage = "COLLECT(value)",
                      .description = "A MULTISET of the values that are not NULL.",
                      .depends = kOnAllValues,
                      .result_type =
                          [](std::span<const Type> types) {
                            return Type::Multiset(OnlyArgument(types)).NotNull();
                          },
                      .make = Collecting<MakeMultisets>},
    AggregateFunction{.name = "SINGLE_VALUE",
                      .usage = "SINGLE_VALUE(value)",
                      .description = "The value of the only row; an error if there are more.",
                      .depends = kOnAllValues,
                      .takes = Takes::kRow,
                      .keeps_nulls = true,
                      .result_type =
                          [](std::span<const Type> types) {
                            return WrappedArguments(types, 1)[0].type.WithNullable(true);
                          },
                      .make = Collecting<OnlyValues>},
    JsonObjects("JSON_OBJECTAGG", true,
                "A JSON object, with NULLs by default. Its keys must be unique."),
    JsonObjects("JSON_OBJECTAGG ABSENT ON NULL", false),
    AggregateFunction{
        .name = "PERCENTILE",
        .usage = "PERCENTILE(number, percentage or ARRAY of them [, frequency])",
        .description = "The exact percentile, interpolated; a percentage is from 0.0 to 1.0.",
        .depends = kOnAllValues,
        .check_constant = [](const Column& constant) { FractionsOf(constant, 0); },
        .result_type = PercentileType,
        .make = Collecting<Percentiles>},
};

}  // namespace

std::span<const AggregateFunction> Bags() { return kFunctions; }

}  // namespace weir
