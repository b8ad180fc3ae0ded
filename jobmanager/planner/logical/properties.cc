// What each operator makes of its inputs' columns, time attributes and change kinds.
#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "common/base/text.h"
#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {
namespace {

// Appends a column that is no time attribute, for the reason `why_not`.
void AddPlain(Node& node, Field column, const std::string& why_not) {
  TimeTraits& time = node.time.emplace_back();
  if (column.type.IsTimestamp()) time.why_not = std::make_shared<Cause>(Cause{why_not, node.span});
  node.schema.push_back(std::move(column));
}

// Appends an input column, which is no time attribute from here on, for the reason `why_not`.
void AddDemoted(Node& node, uint32_t column, const std::string& why_not) {
  const TimeTraits& before = node.input().time[column];
  AddPlain(node, node.input().schema[column], why_not);
  if (!before.is_attribute) node.time.back().why_not = before.why_not;
}

void AddWindowColumns(Node& node, const Windowing& windowing) {
  const Schema columns = WindowColumns(node.input().schema[windowing.time_column].type);
  for (const WindowColumn part : {WindowColumn::kStart, WindowColumn::kEnd, WindowColumn::kTime}) {
    AddPlain(node, columns[static_cast<size_t>(part)],
             "only window_time, TUMBLE_ROWTIME or HOP_ROWTIME can feed another window, and it is a "
             "bound of the window");
    node.time.back().window_part = part;
  }
  node.time.back() = {.is_attribute = true, .window_part = WindowColumn::kTime};
}

void Derive(const Scan& scan, Node& node) {
  const std::string why_not =
      "no WATERMARK is declared for it in table " + Quoted(scan.table->spec.name);
  for (Field& column : scan.columns.schema()) AddPlain(node, std::move(column), why_not);
  if (scan.watermark) node.time[scan.watermark->time_column] = {.is_attribute = true};
}

void Derive(const Calc& calc, Node& node) {
  const std::string why_not = "it comes from an expression";
  for (size_t i = 0; i < calc.columns.values.size(); ++i) {
    const Expr& value = *calc.columns.values[i];
    AddPlain(node, {calc.columns.names[i], value.type}, why_not);
    if (value.kind == Expr::Kind::kColumn) node.time.back() = node.input().time[value.index];
  }
}

void Derive(const Union& /*op*/, Node& node) {
  node.schema = node.input().schema;
  node.time = node.input().time;
  const auto mixed = std::make_shared<Cause>(
      Cause{"some inputs have none in this column of the UNION ALL", node.span});
  for (const NodePtr& input : node.inputs) {
    for (size_t i = 0; i < node.schema.size(); ++i) {
      Type& type = node.schema[i].type;
      if (input->schema[i].type.nullable()) type = type.WithNullable(true);
      TimeTraits& time = node.time[i];
      if (time.is_attribute != input->time[i].is_attribute) time = {.why_not = mixed};
      if (time.window_part != input->time[i].window_part) time.window_part.reset();
    }
  }
}

void Derive(const WindowAssign& assign, Node& node) {
  for (uint32_t i = 0; i < node.input().schema.size(); ++i) {
    AddDemoted(node, i, "window_time takes its place after the window function");
  }
  AddWindowColumns(node, assign.windowing);
}

void Derive(const Aggregate& aggregate, Node& node) {
  for (const uint32_t key : aggregate.keys) AddDemoted(node, key, "it is a key of the aggregation");
  for (const Aggregate::Call& call : aggregate.calls) {
    std::vector<Type> types;
    for (const uint32_t argument : call.arguments)
      types.push_back(node.input().schema[argument].type);
    AddPlain(node, {call.text, AggregateResultType(call.function, types)},
             "it is a result of the aggregation");
  }
  if (aggregate.windowing) {
    AddWindowColumns(node, *aggregate.windowing);
    if (aggregate.start_key) {
      std::swap(node.time[*aggregate.start_key],
                node.time[aggregate.keys.size() + aggregate.calls.size()]);
    }
    node.updates = nullptr;
  } else {
    node.updates = std::make_shared<Cause>(Cause{"the aggregation without a window", node.span});
  }
}

void Derive(const Insert& insert, Node& node) {
  node.schema = node.input().schema;
  node.time = node.input().time;
  for (size_t i = 0; i < node.schema.size(); ++i) {
    node.schema[i].name = insert.table->spec.columns[i].name;
  }
}

void Derive(const Collect& collect, Node& node) {
  node.schema = node.input().schema;
  node.time = node.input().time;
  for (size_t i = 0; i < node.schema.size(); ++i) node.schema[i].name = collect.names[i];
}

}  // namespace

Schema WindowColumns(const Type& time) {
  const Type bound = Type::Timestamp(3).NotNull();
  return {
      {"window_start", bound},
      {"window_end", bound},
      {"window_time", time.id() == TypeId::kTimestamp ? bound : Type::TimestampLtz(3).NotNull()}};
}

NodePtr MakeNode(Operator op, std::vector<NodePtr> inputs, const sql::Span& span, StateName state) {
  auto node =
      std::make_shared<Node>(Node{std::move(op), std::move(inputs), span, std::move(state)});
  for (const NodePtr& input : node->inputs) {
    node->depth = std::max(node->depth, input->depth + 1);
    if (!node->updates) node->updates = input->updates;
  }
  std::visit([&](const auto& chosen) { Derive(chosen, *node); }, node->op);
  return node;
}

}  // namespace weir::planner
