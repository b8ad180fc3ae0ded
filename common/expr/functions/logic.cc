// Three-valued logic, and the functions that choose which arguments to compute.

#include <algorithm>
#include <numeric>

#include "common/expr/coercion.h"
#include "common/expr/functions/families.h"
#include "common/expr/vectorize.h"

namespace weir::expr {
namespace {

using Rows = std::vector<RowIndex>;

Rows AllRows(size_t count) {
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

template <typename Kind, auto... kArguments>
KernelPtr Make(const Expr&) {
  return std::make_unique<Kind>(kArguments...);
}

bool IsNullable(const ExprPtr& expr) { return expr->type.nullable(); }

// Whether it is a few comparisons or less, which may as well be computed for rows that do not need
// it. `budget` is how many more parts it may have.
bool IsCheap(const Expr& expr, int& budget) {
  if (--budget < 0 || expr.can_fail || !expr.deterministic) return false;
  const bool compares = expr.function.find_first_of("<=>") == 0 || expr.function == "IN" ||
                        expr.function.ends_with(" NULL");
  return std::ranges::all_of(expr.arguments, [&](const ExprPtr& argument) {
    const bool is_long = argument->type.layout() == Layout::kString || argument->type.IsNested();
    return (!is_long || compares || expr.kind == Expr::Kind::kField) && IsCheap(*argument, budget);
  });
}

// AND, which FALSE decides, or OR, which TRUE decides.
class ConnectiveKernel final : public Kernel {
 public:
  explicit ConnectiveKernel(const Expr& call) : decisive_(call.function == "OR") {
    for (const ExprPtr& argument : call.arguments) {
      int budget = kMostCheapParts;
      cheap_.push_back(IsCheap(*argument, budget));
    }
  }

  static KernelPtr For(const Expr& call) { return std::make_unique<ConnectiveKernel>(call); }

  ColumnPtr Run(const Type& result, Operands& operands) override {
    const size_t rows = operands.rows();
    states_.assign(rows, 0);
    size_t open = rows;
    for (size_t i = 0; i < operands.count() && open > 0; ++i) {
      // Computing a few rows in vain is cheaper than gathering most of them.
      if (open == rows || (cheap_[i] && open >= rows / 4)) {
        Absorb(*operands.Evaluate(i), rows, [](size_t row) { return row; });
      } else {
        const Rows undecided = Undecided();
        Absorb(*operands.Evaluate(i, undecided), open, [&](size_t k) { return undecided[k]; });
      }
      open = std::ranges::count_if(states_, [](uint8_t state) { return state < kDecided; });
    }
    return Finish(result);
  }

 private:
  static constexpr int kMostCheapParts = 32;
  static constexpr uint8_t kSawNull = 1;
  static constexpr uint8_t kDecided = 2;

  template <typename RowOf>
  void Absorb(const Column& operand, size_t count, RowOf row_of) {
    const auto values = operand.Values<bool>();
    const auto nulls = operand.nulls();
    const size_t mask = IndexMask(operand);
    const bool decisive = decisive_;
    uint8_t* states = states_.data();
    for (size_t k = 0; k < count; ++k) {
      const bool null = !nulls.empty() && nulls[k & mask] != 0;
      states[row_of(k)] |= null ? kSawNull : kDecided * (values[k & mask] == decisive);
    }
  }

  Rows Undecided() const {
    Rows rows;
    for (size_t row = 0; row < states_.size(); ++row) {
      if (states_[row] < kDecided) rows.push_back(row);
    }
    return rows;
  }

  ColumnPtr Finish(const Type& type) const {
    const auto column = Column::Make(type, states_.size());
    const auto values = column->MutableValues<bool>();
    for (size_t row = 0; row < values.size(); ++row) {
      values[row] = decisive_ ? states_[row] >= kDecided : states_[row] == 0;
      if (states_[row] == kSawNull) column->SetNull(row);
    }
    return column;
  }

  bool decisive_;
  std::vector<bool> cheap_;
  std::vector<uint8_t> states_;
};

// Puts a column together from values that were computed for different rows.
class Patchwork {
 public:
  explicit Patchwork(size_t rows) : positions_(rows) {}

  // Replaces what these rows were given before.
  void Add(ColumnPtr values, const Rows& rows) {
    const size_t mask = IndexMask(*values);
    for (size_t k = 0; k < rows.size(); ++k) positions_[rows[k]] = size_ + (k & mask);
    size_ += values->size();
    patches_.push_back(std::move(values));
  }

  // Requires that every row has a value.
  ColumnPtr Finish() const {
    return patches_.size() == 1 ? patches_.front() : Take(*Concatenate(patches_), positions_);
  }

 private:
  std::vector<ColumnPtr> patches_;
  size_t size_ = 0;
  Rows positions_;
};

// Moves the rows where `condition` is TRUE out of `open`, to which its values belong.
Rows TakeMatches(const Column& condition, Rows& open) {
  const auto values = condition.Values<bool>();
  const size_t mask = IndexMask(condition);
  Rows matches(open.size());
  size_t matched = 0;
  for (size_t k = 0; k < open.size(); ++k) {
    matches[matched] = open[k - matched] = open[k];
    matched += values[k & mask];
  }
  matches.resize(matched);
  open.resize(open.size() - matched);
  return matches;
}

class CaseKernel final : public Kernel {
 public:
  ColumnPtr Run(const Type&, Operands& operands) override {
    const size_t otherwise = operands.count() - 1;
    Patchwork result(operands.rows());
    Rows open = AllRows(operands.rows());
    for (size_t i = 0; i < otherwise && !open.empty(); i += 2) {
      const Rows matches = TakeMatches(*operands.Evaluate(i, open), open);
      if (!matches.empty()) result.Add(operands.Evaluate(i + 1, matches), matches);
    }
    if (!open.empty()) result.Add(operands.Evaluate(otherwise, open), open);
    return result.Finish();
  }
};

class CoalesceKernel final : public Kernel {
 public:
  ColumnPtr Run(const Type&, Operands& operands) override {
    Patchwork result(operands.rows());
    Rows open = AllRows(operands.rows());
    for (size_t i = 0; i < operands.count() && !open.empty(); ++i) {
      const ColumnPtr values = operands.Evaluate(i, open);
      result.Add(values, open);
      const size_t mask = IndexMask(*values);
      size_t kept = 0;
      for (size_t k = 0; k < open.size(); ++k) {
        open[kept] = open[k];
        kept += values->IsNull(k & mask);
      }
      open.resize(kept);
    }
    return result.Finish();
  }
};

// Gives a fixed answer each for NULL, FALSE and TRUE. With one answer for both of the latter, the
// argument may have any type.
class TestKernel final : public Kernel {
 public:
  TestKernel(bool if_null, bool if_false, bool if_true)
      : if_null_(if_null), if_false_(if_false), if_true_(if_true) {}

  ColumnPtr Run(const Type& result, Operands& operands) override {
    const ColumnPtr operand = operands.Evaluate(0);
    const auto column = Column::Make(result, operand->size());
    const auto values = column->MutableValues<bool>();
    std::ranges::fill(values, if_false_);
    if (if_true_ != if_false_) {
      const auto truths = operand->Values<bool>();
      for (size_t row = 0; row < values.size(); ++row) values[row] = truths[row] == if_true_;
    }
    const auto nulls = operand->nulls();
    for (size_t row = 0; row < nulls.size(); ++row)
      values[row] = nulls[row] ? if_null_ : values[row];
    return column;
  }

 private:
  bool if_null_;
  bool if_false_;
  bool if_true_;
};

std::optional<Type> ConnectiveRule(Arguments& arguments) {
  if (arguments.size() < 2 || !std::all_of(arguments.begin(), arguments.end(), Boolean)) {
    return std::nullopt;
  }
  return Type(TypeId::kBoolean).WithNullable(std::ranges::any_of(arguments, IsNullable));
}

std::optional<Type> CaseRule(Arguments& arguments) {
  if (arguments.size() < 3 || arguments.size() % 2 == 0) return std::nullopt;
  Arguments results;
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    if (!Boolean(arguments[i])) return std::nullopt;
    results.push_back(arguments[i + 1]);
  }
  results.push_back(arguments.back());
  auto type = Unify(results);
  for (size_t i = 0; i + 1 < results.size(); ++i) arguments[2 * i + 1] = results[i];
  arguments.back() = results.back();
  return type;
}

std::optional<Type> CoalesceRule(Arguments& arguments) {
  const auto type = arguments.empty() ? std::nullopt : Unify(arguments);
  if (!type) return std::nullopt;
  return type->WithNullable(std::ranges::all_of(arguments, IsNullable));
}

std::optional<Type> IfNullRule(Arguments& arguments) {
  return arguments.size() == 2 ? CoalesceRule(arguments) : std::nullopt;
}

ExprPtr ExpandIf(Arguments arguments) {
  return arguments.size() == 3 && CaseRule(arguments) ? Call("CASE", arguments) : nullptr;
}

ExprPtr ExpandNullIf(const Arguments& arguments) {
  if (arguments.size() != 2) return nullptr;
  return Call("CASE", {Call("=", arguments), NullLiteral(), arguments[0]});
}

void AddTests(Registry& registry) {
  const Type answer = Type(TypeId::kBoolean).NotNull();
  const auto any = Signature({AnyValue}, answer);
  const auto condition = Signature({Boolean}, answer);
  registry.Add({"IS NULL", "value IS NULL", "Whether it is NULL.", any,
                Make<TestKernel, true, false, false>});
  registry.Add({"IS NOT NULL", "value IS NOT NULL", "Whether it has a value.", any,
                Make<TestKernel, false, true, true>});
  registry.Add({"IS TRUE", "boolean IS TRUE", "Whether it is TRUE.", condition,
                Make<TestKernel, false, false, true>});
  registry.Add({"IS NOT TRUE", "boolean IS NOT TRUE", "Whether it is FALSE or NULL.", condition,
                Make<TestKernel, true, true, false>});
  registry.Add({"IS FALSE", "boolean IS FALSE", "Whether it is FALSE.", condition,
                Make<TestKernel, false, true, false>});
  registry.Add({"IS NOT FALSE", "boolean IS NOT FALSE", "Whether it is TRUE or NULL.", condition,
                Make<TestKernel, true, false, true>});
}

}  // namespace

void AddLogic(Registry& registry) {
  registry.Add({"AND", "boolean AND boolean", "FALSE if one is, else NULL if one is, else TRUE.",
                ConnectiveRule, ConnectiveKernel::For});
  registry.Add({"OR", "boolean OR boolean", "TRUE if one is, else NULL if one is, else FALSE.",
                ConnectiveRule, ConnectiveKernel::For});
  registry.Add(
      {"NOT", "NOT boolean", "The opposite.", Signature({Boolean}, Type(TypeId::kBoolean)),
       [](const Expr&) -> KernelPtr { return Vectorize([](bool value) { return !value; }); }});
  AddTests(registry);

  registry.Add({"CASE", "CASE WHEN boolean THEN value ... [ELSE value] END with a common type",
                "The result of the first condition that is TRUE.", CaseRule, Make<CaseKernel>});
  registry.Add({"COALESCE", "COALESCE(value, ...) with a common type",
                "The first value that is not NULL.", CoalesceRule, Make<CoalesceKernel>});
  registry.Add({"IFNULL", "IFNULL(value, value) with a common type",
                "The first value, or the second if that is NULL.", IfNullRule,
                Make<CoalesceKernel>});
  registry.Add({.name = "IF",
                .usage = "IF(boolean, value, value) with a common type",
                .description = "The first value if the condition is TRUE, else the second.",
                .expand = ExpandIf});
  registry.Add({.name = "NULLIF",
                .usage = "NULLIF(value, value)",
                .description = "NULL if they are equal, else the first.",
                .expand = ExpandNullIf});
}

}  // namespace weir::expr
