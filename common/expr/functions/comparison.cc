#include <algorithm>
#include <cmath>
#include <functional>

#include "common/data/number_text.h"
#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

constexpr size_t kLongestScannedList = 8;

const Type& BooleanType() {
  static const Type kType = Type(TypeId::kBoolean).NotNull();
  return kType;
}

// A literal is read now, and with all its digits: i < '7.5' holds for 7.
ExprPtr ReadTextAs(const ExprPtr& text, const Type& type) {
  const auto* constant = ConstantOf<StringRef>(*text);
  if (constant == nullptr) return Cast(text, type);
  const std::string_view written = constant->view();
  int decimals = 0;
  if (const size_t point = written.find('.'); point != std::string_view::npos) {
    for (size_t i = point + 1; i < written.size() && IsDigit(written[i]); ++i) ++decimals;
  }
  if (type.IsTimestamp()) {
    const Type finer = WithPrecision(type, std::clamp(decimals, type.precision(), 9));
    ExprPtr literal = Literal(written, finer);
    // Only a cast knows the session's zone.
    return type.id() == TypeId::kTimestampLtz ? Cast(text, finer) : literal;
  }
  if (type.id() == TypeId::kTime) {
    return Literal(written, Type::Time(std::clamp(decimals, type.precision(), 9)));
  }
  if (!IsExact(type)) {
    // CAST reads more forms of a DATE. What it cannot read, Literal reports.
    ExprPtr cast = Coerce(text, type);
    return cast->kind == Expr::Kind::kLiteral ? cast : Literal(written, type);
  }
  if (written.find_first_of("eE") != std::string_view::npos) {
    return Literal(written, Type(TypeId::kDouble));
  }
  constexpr int kDigits = Type::kMaxDecimalDigits;
  return Literal(written, Type::Decimal(kDigits, std::min(decimals, kDigits)));
}

// Whether equal values of the two types are equal in memory.
bool HasOneEncoding(const Type& left, const Type& right) {
  if (left.layout() != right.layout() || left.IsNested()) return false;
  if (IsExact(left) && IsExact(right)) return left.scale() == right.scale();
  return left.id() == right.id() || (left.IsText() && right.IsText()) ||
         (left.IsBinary() && right.IsBinary()) || (left.IsFloating() && right.IsFloating());
}

// Flink orders a number against text, but refuses to test them for equality.
template <bool kOrders>
std::optional<Type> ComparisonRule(Arguments& arguments) {
  if (arguments.size() != 2) return std::nullopt;
  TypeBareNulls(arguments[0], arguments[1]);
  for (const size_t side : {0, 1}) {
    const Type& other = arguments[1 - side]->type;
    const bool reads_text = IsDatetime(other) || other.id() == TypeId::kTime ||
                            other.id() == TypeId::kBoolean || (kOrders && other.IsNumeric());
    if (reads_text && arguments[side]->type.IsText()) {
      arguments[side] = ReadTextAs(arguments[side], other);
    }
  }
  const Type left = arguments[0]->type;
  const Type right = arguments[1]->type;
  if (HasOneEncoding(left, right) || (IsExact(left) && IsExact(right))) return BooleanType();
  if (left.IsNumeric() && right.IsNumeric()) {
    for (ExprPtr& number : arguments) {
      if (!number->type.IsFloating()) number = Coerce(number, Type(TypeId::kDouble));
    }
    return BooleanType();
  }
  if (left.IsNested() || right.IsNested() || !Unify(arguments)) return std::nullopt;
  return BooleanType();
}

// What overflows is beyond any decimal, and stays so.
Int128 SaturatingProduct(Int128 value, Int128 factor) {
  constexpr auto kLargest = static_cast<Int128>(~UInt128{0} >> 1);
  Int128 product = 0;
  if (__builtin_mul_overflow(value, factor, &product)) return value < 0 ? -kLargest : kLargest;
  return product;
}

template <typename Compare>
StrictKernelPtr CompareWith(const Expr& call) {
  const Type& left = call.arguments[0]->type;
  const Type& right = call.arguments[1]->type;
  if (left.layout() == Layout::kInt128 || !HasOneEncoding(left, right)) {
    const int scale = std::max(left.scale(), right.scale());
    return Vectorize([a_factor = PowerOfTen(scale - left.scale()),
                      b_factor = PowerOfTen(scale - right.scale())](Int128 a, Int128 b) {
      return Compare()(SaturatingProduct(a, a_factor), SaturatingProduct(b, b_factor));
    });
  }
  return VisitLayout(left.layout(), []<typename T>(std::type_identity<T>) -> StrictKernelPtr {
    if constexpr (std::is_same_v<T, Int128>) {
      return nullptr;
    } else {
      return Vectorize([](const T& a, const T& b) { return Compare()(a, b); });
    }
  });
}

template <typename Compare>
KernelPtr ComparisonKernel(const Expr& call) {
  return CompareWith<Compare>(call);
}

class DistinctKernel final : public Kernel {
 public:
  explicit DistinctKernel(const Expr& call)
      : equal_(CompareWith<std::equal_to<>>(call)), negated_(call.function != "IS DISTINCT FROM") {}

  static KernelPtr Make(const Expr& call) { return std::make_unique<DistinctKernel>(call); }

  ColumnPtr Run(const Type& result, Operands& operands) override {
    const std::array<ColumnPtr, 2> sides = {operands.Evaluate(0), operands.Evaluate(1)};
    StrictKernel::Failure none;
    const ColumnPtr equal = equal_->Apply(result, sides, none);
    const auto column = Column::Make(result, equal->size());
    const auto values = column->MutableValues<bool>();
    for (size_t row = 0; row < values.size(); ++row) {
      const bool both_null = sides[0]->IsNull(row & IndexMask(*sides[0])) &&
                             sides[1]->IsNull(row & IndexMask(*sides[1]));
      values[row] = (both_null || equal->Values<bool>()[row]) == negated_;
    }
    return column;
  }

 private:
  StrictKernelPtr equal_;
  bool negated_;
};

ExprPtr Join(std::string_view connective, Arguments conditions) {
  return conditions.size() == 1 ? conditions.front() : Call(connective, std::move(conditions));
}

// Compares two rows field by field, and joins the answers.
Function RowComparison(std::string_view name, std::string_view usage, std::string_view connective) {
  const auto expand = [=](Arguments arguments) -> ExprPtr {
    if (arguments.size() != 2) return nullptr;
    TypeBareNulls(arguments[0], arguments[1]);
    const auto is_row = [](const ExprPtr& side) { return side->type.id() == TypeId::kRow; };
    if (!std::ranges::all_of(arguments, is_row)) return nullptr;
    const size_t count = arguments[0]->type.fields().size();
    if (count == 0 || count != arguments[1]->type.fields().size()) return nullptr;
    Arguments conditions;
    for (uint32_t i = 0; i < count; ++i) {
      conditions.push_back(Call(name, {FieldOf(arguments[0], i), FieldOf(arguments[1], i)}));
    }
    // A NULL row is distinct from a row of NULLs.
    if (name.starts_with("IS ")) {
      conditions.push_back(
          Call(name, {Call("IS NULL", {arguments[0]}), Call("IS NULL", {arguments[1]})}));
    }
    return Join(connective, std::move(conditions));
  };
  return {
      .name = name, .usage = usage, .description = "Compares field by field.", .expand = expand};
}

std::optional<Type> ConstantListRule(Arguments& arguments) {
  if (arguments.size() < 2) return std::nullopt;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i]->reads_columns) return std::nullopt;
    if (arguments[i]->kind != Expr::Kind::kLiteral) arguments[i] = FoldConstants(arguments[i]);
    const Expr& item = *arguments[i];
    if (item.kind != Expr::Kind::kLiteral || item.value->IsNull(0) ||
        !HasOneEncoding(arguments[0]->type, item.type)) {
      return std::nullopt;
    }
  }
  return BooleanType();
}

// Long strings point into the call's literals, which outlive the kernel.
KernelPtr ConstantListKernel(const Expr& call) {
  return VisitLayout(call.arguments[0]->type.layout(), [&]<typename T>(std::type_identity<T>) {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, int64_t, T>> list;
    for (const ExprPtr& item : std::span(call.arguments).subspan(1)) {
      const T& value = *ConstantOf<T>(*item);
      if constexpr (std::is_same_v<T, double>) {
        if (std::isnan(value)) continue;
      }
      list.push_back(value);
    }
    std::sort(list.begin(), list.end());
    return Vectorize([list = std::move(list)](const T& value) {
      if (list.size() <= kLongestScannedList) return std::ranges::count(list, value) > 0;
      const auto found = std::lower_bound(list.begin(), list.end(), value);
      return found != list.end() && *found == value;
    });
  });
}

ExprPtr ExpandList(const Arguments& arguments) {
  if (arguments.size() < 2) return nullptr;
  Arguments matches;
  for (const ExprPtr& item : std::span(arguments).subspan(1)) {
    // Unlike = itself, a list may hold numbers as text.
    Arguments pair = {arguments[0], item};
    ComparisonRule<true>(pair);
    matches.push_back(Call("=", std::move(pair)));
  }
  return Join("OR", std::move(matches));
}

}  // namespace

void AddComparisons(Registry& registry) {
  constexpr auto kEquality = ComparisonRule<false>;
  constexpr auto kOrder = ComparisonRule<true>;

  registry.Add({"=", "value = value of a comparable type", "Equal.", kEquality,
                ComparisonKernel<std::equal_to<>>});
  registry.Add({"<>", "value <> value of a comparable type", "Not equal.", kEquality,
                ComparisonKernel<std::not_equal_to<>>});
  registry.Add(
      {"<", "value < value of a comparable type", "Less.", kOrder, ComparisonKernel<std::less<>>});
  registry.Add({"<=", "value <= value of a comparable type", "Less or equal.", kOrder,
                ComparisonKernel<std::less_equal<>>});
  registry.Add({">", "value > value of a comparable type", "Greater.", kOrder,
                ComparisonKernel<std::greater<>>});
  registry.Add({">=", "value >= value of a comparable type", "Greater or equal.", kOrder,
                ComparisonKernel<std::greater_equal<>>});
  registry.Add({"IS DISTINCT FROM", "value IS DISTINCT FROM value of a comparable type",
                "Not equal, with NULL as a value like any other.", kEquality,
                DistinctKernel::Make});
  registry.Add({"IS NOT DISTINCT FROM", "value IS NOT DISTINCT FROM value of a comparable type",
                "Equal, with NULL as a value like any other.", kEquality, DistinctKernel::Make});

  registry.Add(RowComparison("=", "row = row", "AND"));
  registry.Add(RowComparison("<>", "row <> row", "OR"));
  registry.Add(RowComparison("IS DISTINCT FROM", "row IS DISTINCT FROM row", "OR"));
  registry.Add(RowComparison("IS NOT DISTINCT FROM", "row IS NOT DISTINCT FROM row", "AND"));

  registry.Add({"IN", "value IN (constant, ...)", "Whether the value is in the list.",
                ConstantListRule, ConstantListKernel});
  registry.Add({.name = "IN",
                .usage = "value IN (value, ...)",
                .description = "Whether the value equals one of the others.",
                .expand = ExpandList});
}

}  // namespace weir::expr
