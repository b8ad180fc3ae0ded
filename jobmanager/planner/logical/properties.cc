// What each operator makes of its inputs' columns, time attributes and change kinds.
#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "common/base/text.h"
#include "common/windows/window.h"
#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {
namespace {

// Appends a column that is no time attribute, for the reason `why_not`.
void AddPlain(Node& node, Field column, const std::string& why_not) {
  TimeTraits& time = node.time.emplace_back();
  if (column.type.IsTimestamp()) time.why_not = std::make_shared<Cause>(Cause{why_not, node.span});
  node.schema.push_back(std::move(column));
}

// Appends a column of `input`, which is no time attribute from here on, for the reason `why_not`.
void AddDemoted(Node& node, const Node& input, uint32_t column, const std::string& why_not) {
  const TimeTraits& before = input.time[column];
  AddPlain(node, input.schema[column], why_not);
  if (!before.is_attribute) node.time.back().why_not = before.why_not;
}

void AddUnchanged(Node& node, const Node& input, uint32_t column) {
  node.schema.push_back(input.schema[column]);
  node.time.push_back(input.time[column]);
}

void SetUpdates(Node& node, std::string cause) {
  node.updates = std::make_shared<Cause>(Cause{std::move(cause), node.span});
}

// Appends `value`, which is a time attribute only if it is PROCTIME() or one of the input.
void AddComputed(Node& node, const std::string& name, const Expr& value) {
  AddPlain(node, {name, value.type}, "it comes from an expression");
  if (value.kind == Expr::Kind::kColumn) node.time.back() = node.input().time[value.index];
  if (value.function == "PROCTIME") {
    node.time.back() = {.is_attribute = true, .base = proto::PROCESSING};
  }
}

void AddWindowColumns(Node& node, const Windowing& windowing) {
  const proto::TimeBase base = windowing.window.time_base();
  const Schema columns = WindowColumns(base);
  for (const WindowColumn part : {WindowColumn::kStart, WindowColumn::kEnd, WindowColumn::kTime}) {
    AddPlain(
        node, columns[static_cast<size_t>(part)],
        "only window_time or a *_ROWTIME can feed another window, and it is a bound of the window");
    node.time.back().window_part = part;
    node.time.back().base = base;
  }
  node.time.back() = {.is_attribute = true, .window_part = WindowColumn::kTime, .base = base};
}

void Derive(const Scan& scan, Node& node) {
  const std::string why_not =
      "no WATERMARK is declared for it in table " + Quoted(scan.table->spec.name);
  for (Field& column : scan.columns.schema()) AddPlain(node, std::move(column), why_not);
  if (scan.table->gives_updates) {
    SetUpdates(node, "the changelog format of table " + Quoted(scan.table->spec.name));
  }
  if (!scan.watermark) return;
  const Type time = node.schema[scan.watermark->time_column].type;
  node.time[scan.watermark->time_column] = {
      .is_attribute = true,
      .base = time.id() == TypeId::kTimestamp ? proto::WALL_CLOCK : proto::INSTANT};
  if (scan.watermark->as_column) {
    AddPlain(node, {"$watermark", time.WithNullable(true)}, "it is a watermark");
  }
}

void Derive(const Calc& calc, Node& node) {
  for (size_t i = 0; i < calc.columns.values.size(); ++i) {
    AddComputed(node, calc.columns.names[i], *calc.columns.values[i]);
  }
}

void Derive(const Expand& expand, Node& node) {
  const Projection& first = expand.projections[0];
  for (size_t i = 0; i < first.values.size(); ++i) {
    bool varies = false;
    bool nullable = false;
    for (const Projection& projection : expand.projections) {
      varies = varies || !(*projection.values[i] == *first.values[i]);
      nullable = nullable || projection.values[i]->type.nullable();
    }
    if (varies) {
      AddPlain(node, {first.names[i], first.values[i]->type.WithNullable(nullable)},
               "some grouping sets lack it");
    } else {
      AddComputed(node, first.names[i], *first.values[i]);
    }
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
      const TimeTraits& other = input->time[i];
      if (time.is_attribute != other.is_attribute ||
          (time.is_attribute && time.base != other.base)) {
        time = {.why_not = mixed};
      }
      if (time.window_part != other.window_part || time.base != other.base)
        time.window_part.reset();
      time.was_attribute = time.was_attribute && other.was_attribute && time.base == other.base;
    }
  }
}

void Derive(const WindowAssign& assign, Node& node) {
  for (uint32_t i = 0; i < node.input().schema.size(); ++i) {
    AddDemoted(node, node.input(), i, "window_time takes its place after SESSION");
    // Only SESSION holds rows back, so that they fall behind the watermark.
    node.time.back().is_attribute =
        node.input().time[i].is_attribute && !assign.windowing.IsSession();
    node.time.back().was_attribute = node.input().time[i].is_attribute;
    node.time.back().base = node.input().time[i].base;
  }
  AddWindowColumns(node, assign.windowing);
  if (assign.windowing.IsSession()) node.updates = nullptr;
}

void Derive(const Aggregate& aggregate, Node& node) {
  for (const uint32_t key : aggregate.keys)
    AddDemoted(node, node.input(), key, "it is a key of the aggregation");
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
    if (aggregate.firing) SetUpdates(node, "the early or late firing of the window aggregation");
  } else {
    SetUpdates(node, "the aggregation without a window");
  }
}

// Rows leave a window operator as their window closes, so only its columns stay ahead of
// watermarks.
void AddHeldColumns(Node& node, const Node& input, bool keeps_windows, const std::string& why_not) {
  for (uint32_t i = 0; i < input.schema.size(); ++i) {
    if (keeps_windows && input.time[i].window_part) {
      AddUnchanged(node, input, i);
    } else {
      AddDemoted(node, input, i, why_not);
    }
  }
}

void Derive(const Join& join, Node& node) {
  const auto add_side = [&](const Node& input, bool padded) {
    const size_t first = node.schema.size();
    AddHeldColumns(node, input, join.window_ends && !padded,
                   padded ? "the outer join may make it NULL" : "it has passed through the join");
    for (size_t i = first; padded && i < node.schema.size(); ++i) {
      node.schema[i].type = node.schema[i].type.WithNullable(true);
    }
  };
  add_side(*node.inputs[0], join.PadsLeft());
  if (join.PutsOutRight()) add_side(*node.inputs[1], join.PadsRight());
  if (join.window_ends) {
    node.updates = nullptr;
  } else if (join.kind != proto::WindowJoin::INNER) {
    SetUpdates(node, "the join without windows");
  }
}

void Derive(const Over& over, Node& node) {
  AddHeldColumns(node, node.input(), over.window_end.has_value(),
                 "it has passed through the ranking");
  if (over.outputs_rank) AddPlain(node, {"$rank", Type(TypeId::kBigInt).NotNull()}, "");
  if (over.window_end) {
    node.updates = nullptr;
  } else {
    SetUpdates(node, "the ranking without a window");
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

void CheckWindow(const proto::Window& window) {
  if (window.kind() != proto::Window::SESSION) {
    Windows::FromProto(window);
  } else if (window.size_months() != 0 || window.size_ms() <= 0) {
    throw Invalid("the gap of SESSION must be a positive interval of days or shorter units");
  } else {
    proto::Window of_one_row = window;
    of_one_row.set_kind(proto::Window::TUMBLE);
    Windows::FromProto(of_one_row);
  }
}

Schema WindowColumns(proto::TimeBase base) {
  const Type bound = Type::Timestamp(3).NotNull();
  return {{"window_start", bound},
          {"window_end", bound},
          {"window_time", base == proto::WALL_CLOCK ? bound : Type::TimestampLtz(3).NotNull()}};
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
