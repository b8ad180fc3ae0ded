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

// What a column above a WindowAssign is made of.
struct Lineage {
  bool windowed = false;            // Whether it depends on the windows.
  std::optional<uint32_t> copy_of;  // A column of the WindowAssign's input.
};

// A column that depends on the windows becomes a NULL, so that the others keep their positions.
std::vector<Lineage> BlankWindowedColumns(Projection& columns, const std::vector<Lineage>& input) {
  std::vector<Lineage> output;
  for (ExprPtr& value : columns.values) {
    output.push_back(
        {ReadsColumn(*value, [&](uint32_t i) { return input[i].windowed; }),
         value->kind == Expr::Kind::kColumn ? input[value->index].copy_of : std::nullopt});
    if (output.back().windowed) value = NullLiteral(value->type);
  }
  return output;
}

// If `columns` come from a window function through filters and projections that do not use its
// windows, computes them without it, followed by the time column. Each row then updates one slice
// instead of being copied into each of its windows. Sessions must form before any filter, and each
// group must lie within a partition: `keys` are the positions that every group has.
std::optional<WindowedRows> BypassWindowAssign(const Projection& columns,
                                               const std::vector<uint32_t>& keys,
                                               const NodePtr& input, const sql::Span& span,
                                               PlanBuilder& builder) {
  std::vector<std::pair<Calc, sql::Span>> calcs = {{Calc{columns}, span}};
  const Node* bottom = input.get();
  for (; bottom->As<Calc>() != nullptr; bottom = &bottom->input()) {
    calcs.emplace_back(*bottom->As<Calc>(), bottom->span);
  }
  const auto* assign = bottom->As<WindowAssign>();
  if (assign == nullptr) return std::nullopt;
  calcs.emplace_back(Calc{Projection::Of(bottom->schema)}, bottom->span);

  WindowedRows result{bottom->inputs[0], assign->windowing};
  std::vector<Lineage> lineage(bottom->schema.size(), {.windowed = true});
  for (uint32_t i = 0; i < result.rows->schema.size(); ++i) lineage[i] = {.copy_of = i};
  const auto is_windowed = [&](uint32_t column) { return lineage[column].windowed; };
  for (auto step = calcs.rbegin(); step != calcs.rend(); ++step) {
    auto& [calc, place] = *step;
    if (calc.filter && (assign->windowing.IsSession() || ReadsColumn(*calc.filter, is_windowed)))
      return std::nullopt;
    lineage = BlankWindowedColumns(calc.columns, lineage);
    uint32_t& time = result.windowing.time_column;
    time = calc.columns.Add(result.rows->schema[time].name, ColumnOf(result.rows->schema, time));
    result.rows = builder.Add(std::move(calc), {result.rows}, place);
  }
  if (std::ranges::any_of(lineage, &Lineage::windowed)) return std::nullopt;
  for (uint32_t& partition : result.windowing.partition_keys) {
    const auto key = std::ranges::find_if(
        keys, [&](uint32_t each) { return lineage[each].copy_of == partition; });
    if (key == keys.end()) return std::nullopt;
    partition = *key;
  }
  return result;
}

// Rows that know their window meet in a window of one millisecond, its last. That ends when theirs
// does, and has the same window_end and window_time.
Windowing LastMillisecond(const ExprPtr& end, proto::TimeBase base, Projection& columns) {
  const ExprPtr last = Call("-", {end, IntegerLiteral(1, TypeId::kIntervalDayTime)});
  Windowing windowing{.time_column = columns.Add("$last", Cast(last, end->type))};
  windowing.window.set_kind(proto::Window::TUMBLE);
  windowing.window.set_size_ms(1);
  windowing.window.set_step_ms(1);
  windowing.window.set_time_base(base);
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
    for (size_t i = 0; i < grouping_.keys.size(); ++i) {
      const bool is_bound = by_bounds_ && WindowPartOf(i);
      positions_.push_back(is_bound ? std::nullopt : std::optional(AddKey(grouping_.keys[i])));
    }
    for (const Grouping::Call& call : grouping_.calls) {
      Aggregate::Call& added = aggregate_.calls.emplace_back(call.call);
      for (const ExprPtr& value : call.arguments) added.arguments.push_back(AddColumn(value));
      for (const ExprPtr& value : call.counted) added.counted.push_back(AddColumn(value));
    }
    aggregate_.only_keys = grouping_.calls.empty();
    NodePtr rows = PlanInput();
    if (!grouping_.sets.empty()) rows = CopyForEachSet(rows);
    if (grouping_.windowing && grouping_.windowing->IsSession())
      aggregate_.windowing->partition_keys = aggregate_.keys;
    return Locate(builder_.Add(aggregate_, {rows}, span_));
  }

 private:
  bool IsInAllSets(size_t key) const {
    return std::ranges::all_of(grouping_.sets,
                               [&](const std::vector<bool>& set) { return set[key]; });
  }

  std::optional<WindowColumn> WindowPartOf(size_t key) const {
    const Expr& value = *grouping_.keys[key];
    return value.kind == Expr::Kind::kColumn && IsInAllSets(key)
               ? input_->time[value.index].window_part
               : std::nullopt;
  }

  ExprPtr KeyThatIs(WindowColumn part) const {
    for (size_t i = 0; i < grouping_.keys.size(); ++i) {
      if (WindowPartOf(i) == part) return grouping_.keys[i];
    }
    return nullptr;
  }

  uint32_t AddColumn(const ExprPtr& value) { return columns_.AddOnce(value, input_->schema); }

  // Returns its position in the output.
  uint32_t AddKey(const ExprPtr& key) {
    const uint32_t column = AddColumn(key);
    std::vector<uint32_t>& keys = aggregate_.keys;
    const size_t position = std::find(keys.begin(), keys.end(), column) - keys.begin();
    if (position == keys.size()) keys.push_back(column);
    return static_cast<uint32_t>(position);
  }

  NodePtr PlanInput() {
    if (grouping_.windowing) {
      const uint32_t column = grouping_.windowing->time_column;
      const ExprPtr time =
          column < input_->schema.size() ? ColumnOf(input_->schema, column) : Call("PROCTIME", {});
      aggregate_.windowing = {grouping_.windowing->window, AddColumn(time)};
    } else if (by_bounds_) {
      std::vector<uint32_t> common_keys;
      for (size_t i = 0; i < positions_.size(); ++i) {
        if (positions_[i] && IsInAllSets(i)) common_keys.push_back(aggregate_.keys[*positions_[i]]);
      }
      if (const auto sliced = BypassWindowAssign(columns_, common_keys, input_, span_, builder_)) {
        aggregate_.windowing = sliced->windowing;
        return sliced->rows;
      }
      GroupByCarriedWindows();
    }
    return builder_.Add(Calc{columns_}, {input_}, span_);
  }

  // No watermark says when the last row of a window in processing time has come. So its bounds are
  // plain keys, as in Flink, and the result updates.
  void GroupByCarriedWindows() {
    const ExprPtr end = KeyThatIs(WindowColumn::kEnd);
    const proto::TimeBase base = input_->time[end->index].base;
    if (base == proto::PROCESSING) {
      for (size_t i = 0; i < positions_.size(); ++i) positions_[i] = AddKey(grouping_.keys[i]);
    } else {
      aggregate_.start_key = AddKey(KeyThatIs(WindowColumn::kStart));
      aggregate_.windowing = LastMillisecond(end, base, columns_);
    }
  }

  // A key that a set lacks is NULL in its copy, in a new column, since calls may read the old one.
  NodePtr CopyForEachSet(const NodePtr& rows) {
    const std::vector<std::vector<bool>>& sets = grouping_.sets;
    builder_.CountTerms(sets.size() * rows->schema.size(), span_);
    std::vector<Projection> copies(sets.size(), Projection::Of(rows->schema));
    for (size_t i = 0; i < positions_.size(); ++i) {
      if (IsInAllSets(i)) continue;
      uint32_t& key = aggregate_.keys[*positions_[i]];
      const ExprPtr value = ColumnOf(rows->schema, key);
      const std::string name = "$" + rows->schema[key].name;
      for (size_t set = 0; set < sets.size(); ++set) {
        key = copies[set].Add(name, sets[set][i] ? value : NullLiteral(value->type));
      }
    }
    aggregate_.keys.push_back(static_cast<uint32_t>(copies[0].values.size()));
    for (int set = 0; set < std::ssize(sets); ++set)
      copies[set].Add("$set", IntegerLiteral(set, TypeId::kInt));
    if (aggregate_.windowing) aggregate_.copy_column = aggregate_.keys.back();
    return builder_.Add(Expand{std::move(copies)}, {rows}, span_);
  }

  Grouped Locate(NodePtr node) {
    const std::vector<ExprPtr> output = ColumnsOf(node->schema);
    const auto calls = output.begin() + std::ssize(aggregate_.keys);
    const auto window = calls + std::ssize(aggregate_.calls);
    Grouped grouped{.calls = {calls, window}, .window = {window, output.end()}};
    if (aggregate_.start_key) grouped.window[0] = output[*aggregate_.start_key];
    for (size_t i = 0; i < positions_.size(); ++i) {
      grouped.keys.push_back(positions_[i] ? output[*positions_[i]]
                                           : grouped.window[static_cast<size_t>(*WindowPartOf(i))]);
    }
    if (!grouping_.sets.empty()) grouped.set = output[aggregate_.keys.size() - 1];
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
  // Of each key of `grouping_` among those of `aggregate_`. A column of the window has none.
  std::vector<std::optional<uint32_t>> positions_;
};

}  // namespace

std::vector<ExprPtr*> Grouping::Values() {
  std::vector<ExprPtr*> values;
  for (ExprPtr& key : keys) values.push_back(&key);
  for (Call& call : calls) {
    for (ExprPtr& argument : call.arguments) values.push_back(&argument);
    for (ExprPtr& argument : call.counted) values.push_back(&argument);
  }
  return values;
}

Grouped PlanAggregation(const NodePtr& input, const Grouping& grouping, const sql::Span& span,
                        PlanBuilder& builder) {
  return AggregationPlanner(input, grouping, span, builder).Plan();
}

NodePtr AddDistinct(const NodePtr& rows, const sql::Span& span, PlanBuilder& builder) {
  Projection columns = Projection::Of(rows->schema);
  const Grouped grouped = PlanAggregation(rows, {.keys = columns.values}, span, builder);
  columns.values = grouped.keys;
  return builder.Add(Calc{std::move(columns)}, {grouped.node}, span);
}

}  // namespace weir::planner
