#include "jobmanager/planner/logical/plan.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {
namespace {

void AppendInputsFirst(const NodePtr& node, std::unordered_set<const Node*>& seen,
                       std::vector<NodePtr>& nodes) {
  if (!seen.insert(node.get()).second) return;
  for (const NodePtr& input : node->inputs) AppendInputsFirst(input, seen, nodes);
  nodes.push_back(node);
}

NodePtr WithInputs(const NodePtr& node, std::vector<NodePtr> inputs) {
  if (inputs == node->inputs) return node;
  Operator op = node->op;
  // A rule may have learned that a column is never NULL, and references carry their type.
  const std::vector<ExprPtr> columns =
      ColumnsOf(node->As<Join>() != nullptr ? JoinedSchema(inputs) : inputs[0]->schema);
  ForEachExpression(op, [&](ExprPtr& expr) { expr = Substitute(expr, columns); });
  return MakeNode(std::move(op), std::move(inputs), node->span, node->state);
}

}  // namespace

Projection Projection::Of(const Schema& schema) {
  Projection projection;
  for (uint32_t i = 0; i < schema.size(); ++i) projection.Add(schema[i].name, ColumnOf(schema, i));
  return projection;
}

uint32_t Projection::Add(std::string name, ExprPtr value) {
  names.push_back(std::move(name));
  values.push_back(std::move(value));
  return static_cast<uint32_t>(values.size() - 1);
}

uint32_t Projection::AddOnce(const ExprPtr& value, const Schema& input) {
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (IsSameValue(values[i], value)) return i;
  }
  return Add(value->kind == Expr::Kind::kColumn ? input[value->index].name
                                                : fmt::format("$f{}", values.size()),
             value);
}

Schema Projection::schema() const {
  Schema schema;
  for (size_t i = 0; i < values.size(); ++i) schema.push_back({names[i], values[i]->type});
  return schema;
}

bool Aggregate::IsSpread() const { return std::ranges::any_of(calls, &Call::spread); }

bool Join::PutsOutRight() const {
  return kind != proto::WindowJoin::SEMI && kind != proto::WindowJoin::ANTI;
}

bool Join::PadsLeft() const {
  return kind == proto::WindowJoin::RIGHT || kind == proto::WindowJoin::FULL;
}

bool Join::PadsRight() const {
  return kind == proto::WindowJoin::LEFT || kind == proto::WindowJoin::FULL;
}

Schema JoinedSchema(std::span<const NodePtr> inputs) {
  Schema schema;
  for (const NodePtr& input : inputs) {
    schema.insert(schema.end(), input->schema.begin(), input->schema.end());
  }
  return schema;
}

bool WaitsForWatermarks(const Node& node) {
  const auto in_event_time = [](const Windowing& windowing) {
    return windowing.window.time_base() != proto::PROCESSING;
  };
  return std::visit(
      Overloaded{[&](const WindowAssign& op) {
                   return op.windowing.IsSession() && in_event_time(op.windowing);
                 },
                 [&](const Aggregate& op) { return op.windowing && in_event_time(*op.windowing); },
                 [](const Join& op) { return op.window_ends.has_value(); },
                 [](const Over& op) { return op.window_end.has_value(); },
                 [](const auto&) { return false; }},
      node.op);
}

std::vector<NodePtr> NodesOf(const Job& job) {
  std::unordered_set<const Node*> seen;
  std::vector<NodePtr> nodes;
  for (const NodePtr& sink : job) AppendInputsFirst(sink, seen, nodes);
  return nodes;
}

Job Rewrite(const Job& job, const Rule& rule) {
  std::unordered_map<const Node*, NodePtr> replacements;
  const auto replace = [&](std::vector<NodePtr> nodes) {
    for (NodePtr& node : nodes) node = replacements.at(node.get());
    return nodes;
  };
  for (const NodePtr& node : NodesOf(job)) {
    replacements[node.get()] =
        sql::At(node->span, [&] { return rule(*node, WithInputs(node, replace(node->inputs))); });
  }
  return replace(job);
}

void ForEachExpression(Operator& op, const std::function<void(ExprPtr&)>& visit) {
  if (auto* scan = std::get_if<Scan>(&op)) {
    for (ExprPtr& value : scan->columns.values) visit(value);
    if (scan->watermark) visit(scan->watermark->expression);
  } else if (auto* calc = std::get_if<Calc>(&op)) {
    for (ExprPtr& value : calc->columns.values) visit(value);
    if (calc->filter) visit(calc->filter);
  } else if (auto* expand = std::get_if<Expand>(&op)) {
    for (Projection& projection : expand->projections) {
      std::ranges::for_each(projection.values, visit);
    }
  } else if (auto* join = std::get_if<Join>(&op); join != nullptr && join->condition) {
    visit(join->condition);
  }
}

void ForEachColumn(Operator& op, const std::function<void(uint32_t&)>& visit) {
  const auto visit_windowing = [&](Windowing& windowing) {
    visit(windowing.time_column);
    std::ranges::for_each(windowing.partition_keys, visit);
  };
  if (auto* assign = std::get_if<WindowAssign>(&op)) {
    visit_windowing(assign->windowing);
  } else if (auto* aggregate = std::get_if<Aggregate>(&op)) {
    std::ranges::for_each(aggregate->keys, visit);
    for (Aggregate::Call& call : aggregate->calls) std::ranges::for_each(call.arguments, visit);
    if (aggregate->windowing) visit_windowing(*aggregate->windowing);
    if (aggregate->copy_column) visit(*aggregate->copy_column);
  } else if (auto* over = std::get_if<Over>(&op)) {
    std::ranges::for_each(over->partition_keys, visit);
    for (Over::SortKey& key : over->order) visit(key.column);
    if (over->window_end) visit(*over->window_end);
  }
}

}  // namespace weir::planner
