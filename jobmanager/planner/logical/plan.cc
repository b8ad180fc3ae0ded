#include "jobmanager/planner/logical/plan.h"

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
  const std::vector<ExprPtr> columns = ColumnsOf(inputs[0]->schema);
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

Schema Projection::schema() const {
  Schema schema;
  for (size_t i = 0; i < values.size(); ++i) schema.push_back({names[i], values[i]->type});
  return schema;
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
  }
}

}  // namespace weir::planner
