#include "common/expr/program.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "common/data/value_text.h"
#include "common/expr/fault_message.h"
#include "common/expr/function.h"

namespace weir {
namespace {

using Rows = std::vector<RowIndex>;

// Some rows of the input batch, ascending and at least one; null for all of them. A value for a
// selection has one row for each, so kernels loop over dense columns and know of no selection.
using Selection = std::shared_ptr<const Rows>;

// Equal parts of a program's expressions are one node, if they are deterministic.
struct Node {
  struct Result {
    Selection rows;
    ColumnPtr values;
  };

  ExprPtr expr;
  std::vector<Node*> arguments;
  expr::KernelPtr kernel;
  bool in_input = false;  // A column, or a field of one at any depth.
  size_t uses = 0;
  // For the current batch, if there are several uses. No row is computed twice, so the uses of a
  // non-deterministic call agree, and nested branches that share parts do not multiply the work.
  Result known;
  Result latest;  // The part of it that was asked for last.
};

// Equal for two parts exactly if they are equal.
std::string IdentityOf(const Expr& expr, std::span<Node* const> arguments) {
  std::string key = fmt::format("{} {} {} {} {} ", static_cast<int>(expr.kind), expr.index,
                                expr.function, expr.type.ToString(), arguments.size());
  key.append(reinterpret_cast<const char*>(arguments.data()), arguments.size_bytes());
  if (expr.value && !expr.value->IsNull(0)) AppendText(*expr.value, 0, key += '=');
  if (expr.overload != nullptr && !expr.overload->deterministic)
    key += fmt::to_string(fmt::ptr(&expr));
  return key;
}

class Compiler {
 public:
  Compiler(std::deque<Node>& nodes, const EvaluationContext& context)
      : nodes_(nodes), context_(context) {}

  Node* Use(const ExprPtr& expr) {
    Node* node = NodeOf(expr);
    ++node->uses;
    return node;
  }

  void AddConditions(const ExprPtr& filter, std::vector<Node*>& conditions) {
    if (!in_filter_.insert(filter.get()).second) return;
    if (filter->function != "AND") return conditions.push_back(Use(filter));
    for (const ExprPtr& condition : filter->arguments) AddConditions(condition, conditions);
  }

 private:
  Node* NodeOf(const ExprPtr& expr) {
    if (const auto found = by_address_.find(expr.get()); found != by_address_.end()) {
      return found->second;
    }
    std::vector<Node*> arguments;
    for (const ExprPtr& argument : expr->arguments) arguments.push_back(NodeOf(argument));
    Node*& node = by_identity_[IdentityOf(*expr, arguments)];
    if (node == nullptr) node = Add(expr, std::move(arguments));
    return by_address_[expr.get()] = node;
  }

  Node* Add(const ExprPtr& expr, std::vector<Node*> arguments) {
    for (Node* argument : arguments) ++argument->uses;
    Node& node = nodes_.emplace_back(Node{.expr = expr, .arguments = std::move(arguments)});
    if (expr->kind == Expr::Kind::kCall) node.kernel = expr->overload->kernel(*expr, context_);
    node.in_input = expr->kind == Expr::Kind::kColumn ||
                    (expr->kind == Expr::Kind::kField && node.arguments.front()->in_input);
    return &node;
  }

  std::deque<Node>& nodes_;
  const EvaluationContext& context_;
  std::unordered_map<const Expr*, Node*> by_address_;
  std::unordered_map<std::string, Node*> by_identity_;
  std::unordered_set<const Expr*> in_filter_;
};

// Requires `positions` within `outer`.
Selection Narrow(const Selection& outer, Rows positions) {
  if (outer) {
    for (RowIndex& position : positions) position = (*outer)[position];
  }
  return std::make_shared<const Rows>(std::move(positions));
}

Selection Without(const Rows& rows, const Rows& others) {
  const auto rest = std::make_shared<Rows>();
  std::ranges::set_difference(rows, others, std::back_inserter(*rest));
  return rest;
}

// Requires that `result` has all of `rows`.
ColumnPtr ValuesFor(const Node::Result& result, const Rows& rows) {
  if (result.values->size() == 1 || rows.size() == result.values->size()) return result.values;
  if (!result.rows) return Take(*result.values, rows);
  Rows positions(rows.size());
  RowIndex position = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    while ((*result.rows)[position] < rows[i]) ++position;
    positions[i] = position;
  }
  return Take(*result.values, positions);
}

// Requires results for different rows.
Node::Result Merge(const Node::Result& first, const Node::Result& second) {
  const Rows& a = *first.rows;
  const Rows& b = *second.rows;
  Rows rows(a.size() + b.size());
  Rows positions(rows.size());
  for (size_t i = 0, j = 0; i + j < rows.size();) {
    const bool from_first = j == b.size() || (i < a.size() && a[i] < b[j]);
    rows[i + j] = from_first ? a[i] : b[j];
    positions[i + j] = from_first ? i : a.size() + j;
    ++(from_first ? i : j);
  }
  const std::array<ColumnPtr, 2> both = {expr::Broadcast(first.values, a.size()),
                                         expr::Broadcast(second.values, b.size())};
  return {std::make_shared<const Rows>(std::move(rows)), Take(*Concatenate(both), positions)};
}

// A NULL reads as FALSE, since the value under it is zero.
Rows TruePositions(const Column& condition, size_t rows) {
  const auto values = condition.Values<bool>();
  const size_t mask = expr::IndexMask(condition);
  Rows positions(rows);
  size_t count = 0;
  for (size_t row = 0; row < rows; ++row) {
    positions[count] = row;
    count += values[row & mask];
  }
  positions.resize(count);
  return positions;
}

// Computes nodes for one batch.
class Evaluator {
 public:
  Evaluator(const Schema& schema, const Batch& input, const Clock& clock)
      : schema_(schema), input_(input), clock_(clock) {}

  size_t SizeOf(const Selection& rows) const { return rows ? rows->size() : input_.size; }

  ColumnPtr Evaluate(Node& node, const Selection& rows) {
    if (node.expr->kind == Expr::Kind::kLiteral) return node.expr->value;
    if (node.uses == 1) return Compute(node, rows);
    if (node.latest.values && node.latest.rows == rows) return node.latest.values;
    if (node.known.values && !node.in_input) {
      node.latest = {rows, Complete(node, rows ? rows : AllRows())};
    } else {
      node.known = node.latest = {rows, Compute(node, rows)};
    }
    return node.latest.values;
  }

 private:
  class CallOperands final : public expr::Operands {
   public:
    CallOperands(Evaluator& evaluator, const Node& call, const Selection& rows)
        : evaluator_(evaluator), call_(call), rows_(rows) {}

    size_t count() const override { return call_.arguments.size(); }
    size_t rows() const override { return evaluator_.SizeOf(rows_); }
    bool CanFail(size_t argument) const override {
      return call_.arguments[argument]->expr->can_fail;
    }

    ColumnPtr Evaluate(size_t argument) override {
      return evaluator_.Evaluate(*call_.arguments[argument], rows_);
    }

    ColumnPtr Evaluate(size_t argument, std::span<const RowIndex> some) override {
      Node& node = *call_.arguments[argument];
      if (some.size() == rows() || node.expr->kind == Expr::Kind::kLiteral) {
        return Evaluate(argument);
      }
      return evaluator_.Evaluate(node, Narrow(rows_, {some.begin(), some.end()}));
    }

    EventTime Now() override {
      std::optional<EventTime>& now = evaluator_.now_;
      if (!now) now = std::chrono::floor<Duration>(evaluator_.clock_.WallTime());
      return *now;
    }

    [[noreturn]] void Fail(expr::Fault fault, std::span<const ColumnPtr> values,
                           size_t row) override {
      throw expr::FaultError(fault, *call_.expr, evaluator_.schema_, values, row);
    }

   private:
    Evaluator& evaluator_;
    const Node& call_;
    const Selection& rows_;
  };

  const ColumnPtr& InputOf(const Node& node) const {
    if (node.arguments.empty()) return input_.columns[node.expr->index];
    return InputOf(*node.arguments.front())->fields()[node.expr->index];
  }

  Selection AllRows() const {
    const auto rows = std::make_shared<Rows>(input_.size);
    std::iota(rows->begin(), rows->end(), 0);
    return rows;
  }

  // Computes those of `rows` that are not known yet.
  ColumnPtr Complete(Node& node, const Selection& rows) {
    if (node.known.rows) {
      const Selection missing = Without(*rows, *node.known.rows);
      if (!missing->empty()) node.known = Merge(node.known, {missing, Compute(node, missing)});
    }
    return ValuesFor(node.known, *rows);
  }

  ColumnPtr Compute(Node& node, const Selection& rows) {
    if (node.in_input) return rows ? Take(*InputOf(node), *rows) : InputOf(node);
    if (!node.kernel) return Evaluate(*node.arguments.front(), rows)->fields()[node.expr->index];
    CallOperands operands(*this, node, rows);
    return node.kernel->Run(node.expr->type, operands);
  }

  const Schema& schema_;
  const Batch& input_;
  const Clock& clock_;
  std::optional<EventTime> now_;
};

std::vector<ChangeKind> KindsOf(const Batch& input, const Selection& rows) {
  if (!rows || input.kinds.empty()) return input.kinds;
  std::vector<ChangeKind> kinds;
  kinds.reserve(rows->size());
  for (const RowIndex row : *rows) kinds.push_back(input.kinds[row]);
  return kinds;
}

}  // namespace

class Program::Compiled {
 public:
  Compiled(Schema input, std::span<const ExprPtr> columns, const ExprPtr& filter,
           const EvaluationContext& context)
      : input_(std::move(input)), clock_(context.clock()) {
    Compiler compiler(nodes_, context);
    if (filter) {
      ExprPtr condition = filter;
      if (!expr::Boolean(condition)) {
        throw Invalid("a filter must be BOOLEAN, not {}", filter->type.ToString());
      }
      compiler.AddConditions(filter, conditions_);
    }
    for (const ExprPtr& column : columns) {
      outputs_.push_back(compiler.Use(column));
      no_rows_.columns.push_back(Column::MakeNulls(column->type, 0));
    }
  }

  Batch Run(const Batch& input) {
    if (input.size == 0) return no_rows_;
    const absl::Cleanup forget = [this] {
      for (Node& node : nodes_) node.known = node.latest = {};
    };
    Evaluator evaluator(input_, input, clock_);
    Selection rows;
    for (Node* condition : conditions_) {
      const size_t before = evaluator.SizeOf(rows);
      Rows kept = TruePositions(*evaluator.Evaluate(*condition, rows), before);
      if (kept.empty()) return no_rows_;
      if (kept.size() < before) rows = Narrow(rows, std::move(kept));
    }
    Batch output{.size = evaluator.SizeOf(rows), .kinds = KindsOf(input, rows)};
    output.columns.reserve(outputs_.size());
    for (Node* column : outputs_) {
      output.columns.push_back(expr::Broadcast(evaluator.Evaluate(*column, rows), output.size));
    }
    return output;
  }

 private:
  Schema input_;
  const Clock& clock_;
  std::deque<Node> nodes_;
  std::vector<Node*> conditions_;
  std::vector<Node*> outputs_;
  Batch no_rows_;
};

Program::Program(const Schema& input, std::span<const ExprPtr> columns, const ExprPtr& filter,
                 const EvaluationContext& context)
    : compiled_(std::make_unique<Compiled>(input, columns, filter, context)) {}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

Batch Program::Run(const Batch& input) { return compiled_->Run(input); }

}  // namespace weir
