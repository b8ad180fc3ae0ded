#include "jobmanager/planner/binder/select.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "common/base/text.h"
#include "jobmanager/planner/binder/aggregation.h"
#include "jobmanager/planner/binder/expression_binder.h"
#include "jobmanager/planner/binder/windows.h"
#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {
namespace {

using Kind = sql::Expression::Kind;

struct SelectList {
  Projection columns;
  std::vector<sql::Span> spans;  // One per column.
};

SelectList BindSelectList(const sql::Select& select, const Scope& scope, ExpressionBinder& binder) {
  SelectList list;
  for (const sql::SelectItem& item : select.items) {
    const sql::Expression& value = *item.value;
    if (value.kind == Kind::kStar) {
      if (!select.from) throw InvalidAt(value.span, "* needs a FROM clause");
      const Projection all = scope.Expand(value.path);
      for (size_t i = 0; i < all.names.size(); ++i) list.columns.Add(all.names[i], all.values[i]);
    } else {
      const ExprPtr bound = binder.Bind(value);
      std::string name = fmt::format("EXPR${}", list.columns.names.size());
      if (value.kind == Kind::kPath) name = scope.NameOf(*bound);
      list.columns.Add(item.alias ? item.alias->text : name, bound);
    }
    CheckColumnCount(list.columns.names.size(), value.span);
    list.spans.resize(list.columns.names.size(), value.span);
  }
  return list;
}

bool SameWindows(const Windowing& left, const Windowing& right) {
  return left.time_column == right.time_column &&
         left.window.SerializeAsString() == right.window.SerializeAsString();
}

// The text of a call on one line, for plans and messages.
std::string OneLine(const sql::Span& span) {
  std::string text(span.text());
  std::replace_if(text.begin(), text.end(), absl::ascii_iscntrl, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// Binds a SELECT that aggregates. Its SELECT list and HAVING are bound first, over an imagined row:
// the input's columns, then the window's, then the calls. Once the aggregation is planned, they are
// moved onto its output.
class GroupBinder : public ExpressionBinder {
 public:
  GroupBinder(const sql::Select& select, NodePtr input, const Scope& scope, PlanBuilder& builder)
      : ExpressionBinder(scope, builder, "SELECT"), select_(select), input_(std::move(input)) {}

  NodePtr BindSelect(const sql::Span& span) {
    for (const sql::ExpressionPtr& key : select_.keys) AddKey(*key);
    SelectList list = BindSelectList(select_, scope(), *this);
    ExprPtr having = select_.having ? BindCondition(*select_.having, "HAVING") : nullptr;

    grouped_ = PlanAggregation(input_, grouping_, select_.group_by.value_or(span), builder());
    for (size_t i = 0; i < list.spans.size(); ++i) {
      list.columns.values[i] = OverGroups(list.columns.values[i], list.spans[i]);
    }
    if (having) having = OverGroups(having, select_.having->span);
    return builder().Add(Calc{std::move(list.columns), having}, {grouped_.node}, span);
  }

 private:
  static constexpr uint32_t kWindowColumns = 3;

  uint32_t first_window_column() const { return static_cast<uint32_t>(input_->schema.size()); }
  uint32_t first_call() const { return first_window_column() + kWindowColumns; }

  // A column of the input wins over an alias of the same name.
  const sql::Expression& ResolveAlias(const sql::Expression& key) const {
    if (key.kind != Kind::kPath || key.path.size() > 1 || scope().HasColumn(key.path[0]))
      return key;
    NameIndex aliases;
    for (const sql::SelectItem& item : select_.items)
      aliases.Add(item.alias ? item.alias->text : "");
    const std::optional<uint32_t> item = aliases.Find(key.path[0]);
    return item ? *select_.items[*item].value : key;
  }

  void AddKey(const sql::Expression& key) {
    const bool is_call = key.kind == Kind::kCall;
    if (is_call && key.text == "ROW" && key.span.text().starts_with('(')) {
      for (const sql::ExpressionPtr& member : key.operands) AddKey(*member);
    } else if (is_call && (key.text == "TUMBLE" || key.text == "HOP")) {
      if (grouping_.windowing) throw InvalidAt(key.span, "GROUP BY takes one window at most");
      grouping_.windowing = BindGroupWindow(key, *input_, scope(), builder());
    } else {
      grouping_.keys.push_back(
          ExpressionBinder(scope(), builder(), "GROUP BY").Bind(ResolveAlias(key)));
      CheckColumnCount(grouping_.keys.size(), key.span);
    }
  }

  ExprPtr BindPath(const sql::Expression& path) override {
    ExprPtr reference = ExpressionBinder::BindPath(path);
    ExprPtr column = reference;
    while (!column->arguments.empty()) column = column->arguments[0];
    places_.emplace(column, path.span);
    return reference;
  }

  ExprPtr BindWindowProperty(const sql::Expression& call) override {
    const auto column = static_cast<uint32_t>(ColumnOfProperty(call.text));
    if (!grouping_.windowing) return ExpressionBinder::BindWindowProperty(call);
    if (!SameWindows(*grouping_.windowing, BindGroupWindow(call, *input_, scope(), builder()))) {
      throw Invalid("{} must repeat the window of GROUP BY, with the same arguments", call.text);
    }
    const Type& time = input_->schema[grouping_.windowing->time_column].type;
    return ColumnRef(first_window_column() + column, WindowColumns(time)[column].type);
  }

  ExprPtr BindAggregate(const sql::Expression& call) override {
    const bool distinct = call.distinct && call.text != "MIN" && call.text != "MAX";
    const Grouping::Call bound{
        {.function = call.text, .distinct = distinct, .text = OneLine(call.span)},
        BindArguments(call)};
    std::vector<Type> types;
    for (const ExprPtr& argument : bound.arguments) types.push_back(argument->type);
    const Type type = AggregateResultType(call.text, types);

    std::vector<Grouping::Call>& calls = grouping_.calls;
    const size_t position =
        std::find_if(calls.begin(), calls.end(),
                     [&](const auto& other) { return SameCall(bound, other); }) -
        calls.begin();
    if (position == calls.size()) calls.push_back(bound);
    CheckColumnCount(calls.size(), call.span);
    return ColumnRef(first_call() + static_cast<uint32_t>(position), type);
  }

  static bool SameCall(const Grouping::Call& left, const Grouping::Call& right) {
    return left.call.function == right.call.function && left.call.distinct == right.call.distinct &&
           std::equal(left.arguments.begin(), left.arguments.end(), right.arguments.begin(),
                      right.arguments.end(),
                      [](const ExprPtr& a, const ExprPtr& b) { return *a == *b; });
  }

  // Aggregates skip NULLs, so FILTER turns the arguments of the rows that it removes into NULL.
  std::vector<ExprPtr> BindArguments(const sql::Expression& call) {
    if (call.operands.empty()) throw Invalid("{} needs an argument", call.text);
    ExpressionBinder binder(scope(), builder(), "another aggregate");
    std::vector<ExprPtr> arguments;
    if (!CountsRows(call)) {
      for (const sql::ExpressionPtr& operand : call.operands)
        arguments.push_back(binder.Bind(*operand));
    }
    if (!call.filter) return arguments;
    if (arguments.empty()) arguments.push_back(Literal("TRUE", Type(TypeId::kBoolean)));
    arguments[0] =
        Call("CASE", {binder.BindCondition(*call.filter, "FILTER"), arguments[0], NullLiteral()});
    return arguments;
  }

  // COUNT(*) or COUNT(1).
  static bool CountsRows(const sql::Expression& call) {
    const sql::Expression& operand = *call.operands[0];
    return call.text == "COUNT" && call.operands.size() == 1 && !call.distinct &&
           ((operand.kind == Kind::kStar && operand.path.empty()) ||
            (operand.kind == Kind::kLiteral && operand.type.IsInteger()));
  }

  ExprPtr OverGroups(const ExprPtr& expr, const sql::Span& span) const {
    return ReplaceParts(expr, [&](const ExprPtr& part) { return OutputFor(part, span); });
  }

  // Null unless the aggregation puts out `expr` as a whole.
  ExprPtr OutputFor(const ExprPtr& expr, const sql::Span& span) const {
    if (!expr->reads_columns && expr->deterministic) return expr;
    for (size_t i = 0; i < grouping_.keys.size(); ++i) {
      if (*grouping_.keys[i] == *expr) return grouped_.keys[i];
    }
    if (expr->kind != Expr::Kind::kColumn) return nullptr;
    if (expr->index >= first_call()) return grouped_.calls[expr->index - first_call()];
    if (expr->index >= first_window_column())
      return grouped_.window[expr->index - first_window_column()];
    const auto place = places_.find(expr);
    throw InvalidAt(place == places_.end() ? span : place->second,
                    "{} must be in GROUP BY or inside an aggregate", Quoted(scope().NameOf(*expr)));
  }

  const sql::Select& select_;
  NodePtr input_;
  Grouping grouping_;
  Grouped grouped_;
  std::map<ExprPtr, sql::Span> places_;  // Of each reference to a column.
};

bool Aggregates(const sql::Select& select) {
  return select.group_by || select.having ||
         std::any_of(select.items.begin(), select.items.end(),
                     [](const sql::SelectItem& item) { return HasAggregate(*item.value); });
}

NodePtr Distinct(const NodePtr& rows, const sql::Span& span, PlanBuilder& builder) {
  Projection columns = Projection::Of(rows->schema);
  const Grouped grouped = PlanAggregation(rows, {.keys = columns.values}, span, builder);
  columns.values = grouped.keys;
  return builder.Add(Calc{std::move(columns)}, {grouped.node}, span);
}

}  // namespace

NodePtr BindSelect(const sql::Select& select, const sql::Span& span, NodePtr input,
                   const Scope& scope, PlanBuilder& builder) {
  if (select.where) {
    // Apart from the projection, so that queries with the same filter share it.
    const ExprPtr filter =
        ExpressionBinder(scope, builder, "WHERE").BindCondition(*select.where, "WHERE");
    input = builder.Add(Calc{Projection::Of(input->schema), filter}, {input}, select.where->span);
  }
  ExpressionBinder binder(scope, builder, "SELECT");
  const NodePtr rows =
      Aggregates(select)
          ? GroupBinder(select, input, scope, builder).BindSelect(span)
          : builder.Add(Calc{BindSelectList(select, scope, binder).columns}, {input}, span);
  return select.distinct ? Distinct(rows, *select.distinct, builder) : rows;
}

}  // namespace weir::planner
