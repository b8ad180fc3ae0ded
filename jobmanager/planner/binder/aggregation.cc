#include "jobmanager/planner/binder/aggregation.h"

#include <algorithm>

#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {
namespace {

// The rows that an aggregation reads, and how it cuts them into windows.
struct WindowedRows {
  NodePtr rows;
  Windowing windowing;
};

uint32_t AddOnce(Projection& columns, const ExprPtr& value, const Schema& input) {
  for (uint32_t i = 0; i < columns.values.size(); ++i) {
    if (*columns.values[i] == *value) return i;
  }
  return columns.Add(value->kind == Expr::Kind::kColumn
                         ? input[value->index].name
                         : fmt::format("$f{}", columns.values.size()),
                     value);
}

bool UsesAny(const Expr& expr, const std::vector<bool>& columns) {
  bool uses = false;
  ForEachPart(expr, [&](const Expr& part) {
    uses = uses || (part.kind == Expr::Kind::kColumn && columns[part.index]);
  });
  return uses;
}

// If `columns` come from a window function through filters and projections that do not use its
// windows, computes them without it, followed by the time column. Each row then updates one slice
// instead of being copied into each of its windows.
std::optional<WindowedRows> BypassWindowAssign(const Projection& columns, const NodePtr& input,
                                               const sql::Span& span, PlanBuilder& builder) {
  std::vector<std::pair<Calc, sql::Span>> calcs = {{Calc{columns}, span}};
  const Node* bottom = input.get();
  for (; bottom->As<Calc>() != nullptr; bottom = &bottom->input()) {
    calcs.emplace_back(*bottom->As<Calc>(), bottom->span);
  }
  const auto* assign = bottom->As<WindowAssign>();
  if (assign == nullptr) return std::nullopt;
  calcs.emplace_back(Calc{Projection::Of(bottom->schema)}, bottom->span);

  // A column that depends on the windows becomes a NULL, so that the others keep their positions.
  WindowedRows result{bottom->inputs[0], assign->windowing};
  std::vector<bool> windowed(result.rows->schema.size(), false);
  windowed.resize(bottom->schema.size(), true);
  for (auto step = calcs.rbegin(); step != calcs.rend(); ++step) {
    auto& [calc, place] = *step;
    if (calc.filter && UsesAny(*calc.filter, windowed)) return std::nullopt;
    std::vector<bool> next;
    for (ExprPtr& value : calc.columns.values) {
      next.push_back(UsesAny(*value, windowed));
      if (next.back()) value = NullLiteral(value->type);
    }
    windowed = std::move(next);
    uint32_t& time = result.windowing.time_column;
    time = calc.columns.Add(result.rows->schema[time].name, ColumnOf(result.rows->schema, time));
    result.rows = builder.Add(std::move(calc), {result.rows}, place);
  }
  if (std::find(windowed.begin(), windowed.end(), true) != windowed.end()) return std::nullopt;
  return result;
}

// Rows that know their window meet in a window of one millisecond, its last. That ends when theirs
// does, and has the same window_end and window_time.
Windowing LastMillisecond(const ExprPtr& end, const Type& time_type, Projection& columns) {
  const ExprPtr last = Call("-", {end, Literal("1", Type(TypeId::kIntervalDayTime))});
  Windowing windowing{.time_column = columns.Add("window_time", Cast(last, time_type))};
  windowing.window.set_kind(proto::Window::TUMBLE);
  windowing.window.set_size_ms(1);
  windowing.window.set_step_ms(1);
  return windowing;
}

class AggregationPlanner {
 public:
  AggregationPlanner(const NodePtr& input, const Grouping& grouping, const sql::Span& span,
                     PlanBuilder& builder)
      : input_(input), grouping_(grouping), span_(span), builder_(builder) {
    by_bounds_ =
        !grouping.windowing && KeyThatIs(WindowColumn::kStart) && KeyThatIs(WindowColumn::kEnd);
  }

  Grouped Plan() {
    for (const ExprPtr& key : grouping_.keys) {
      if (!by_bounds_ || !WindowPartOf(*key)) AddKey(key);
    }
    for (const Grouping::Call& call : grouping_.calls) {
      aggregate_.calls.push_back(call.call);
      for (const ExprPtr& argument : call.arguments) {
        aggregate_.calls.back().arguments.push_back(AddOnce(columns_, argument, input_->schema));
      }
    }
    const NodePtr rows = PlanInput();
    return Locate(builder_.Add(aggregate_, {rows}, span_));
  }

 private:
  std::optional<WindowColumn> WindowPartOf(const Expr& key) const {
    return key.kind == Expr::Kind::kColumn ? input_->time[key.index].window_part : std::nullopt;
  }

  ExprPtr KeyThatIs(WindowColumn part) const {
    const auto key = std::find_if(grouping_.keys.begin(), grouping_.keys.end(),
                                  [&](const ExprPtr& each) { return WindowPartOf(*each) == part; });
    return key == grouping_.keys.end() ? nullptr : *key;
  }

  // Returns its position in the output.
  uint32_t AddKey(const ExprPtr& key) {
    const uint32_t column = AddOnce(columns_, key, input_->schema);
    std::vector<uint32_t>& keys = aggregate_.keys;
    const size_t position = std::find(keys.begin(), keys.end(), column) - keys.begin();
    if (position == keys.size()) keys.push_back(column);
    return static_cast<uint32_t>(position);
  }

  NodePtr PlanInput() {
    if (grouping_.windowing) {
      const ExprPtr time = ColumnOf(input_->schema, grouping_.windowing->time_column);
      aggregate_.windowing = {grouping_.windowing->window, AddOnce(columns_, time, input_->schema)};
    } else if (by_bounds_) {
      if (const auto sliced = BypassWindowAssign(columns_, input_, span_, builder_)) {
        aggregate_.windowing = sliced->windowing;
        return sliced->rows;
      }
      aggregate_.start_key = AddKey(KeyThatIs(WindowColumn::kStart));
      const ExprPtr end = KeyThatIs(WindowColumn::kEnd);
      const ExprPtr time = KeyThatIs(WindowColumn::kTime);
      aggregate_.windowing = LastMillisecond(end, (time ? time : end)->type, columns_);
    }
    return builder_.Add(Calc{columns_}, {input_}, span_);
  }

  Grouped Locate(NodePtr node) {
    const std::vector<ExprPtr> output = ColumnsOf(node->schema);
    const auto calls = output.begin() + std::ssize(aggregate_.keys);
    const auto window = calls + std::ssize(aggregate_.calls);
    Grouped grouped{.calls = {calls, window}, .window = {window, output.end()}};
    if (aggregate_.start_key) grouped.window[0] = output[*aggregate_.start_key];
    for (const ExprPtr& key : grouping_.keys) {
      const std::optional<WindowColumn> part = by_bounds_ ? WindowPartOf(*key) : std::nullopt;
      grouped.keys.push_back(part ? grouped.window[static_cast<size_t>(*part)]
                                  : output[AddKey(key)]);
    }
    grouped.node = std::move(node);
    return grouped;
  }

  const NodePtr& input_;
  const Grouping& grouping_;
  const sql::Span& span_;
  PlanBuilder& builder_;
  bool by_bounds_ = false;
  Projection columns_;  // Over `input_`: what the aggregate reads.
  Aggregate aggregate_;
};

}  // namespace

Grouped PlanAggregation(const NodePtr& input, const Grouping& grouping, const sql::Span& span,
                        PlanBuilder& builder) {
  return AggregationPlanner(input, grouping, span, builder).Plan();
}

}  // namespace weir::planner
