#include "jobmanager/planner/binder/output_binder.h"

#include <algorithm>

#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/planner/recognition/recognition.h"

namespace weir::planner {

using Kind = sql::Expression::Kind;

void OutputBinder::BindOutput() {
  BindSelectList();
  if (!select_.qualify) return;
  in_qualify_ = true;
  qualify_ = BindCondition(*select_.qualify, "QUALIFY");
  in_qualify_ = false;
  if (rankings_.empty())
    throw InvalidAt(select_.qualify->span, "QUALIFY needs a function with OVER");
}

void OutputBinder::BindSelectList() {
  std::vector<size_t> from_stars;
  for (const sql::SelectItem& item : select_.items) {
    const sql::Expression& value = *item.value;
    if (value.kind == Kind::kStar) {
      if (!select_.from) throw InvalidAt(value.span, "* needs a FROM clause");
      const Projection all = scope().Expand(value.path);
      for (size_t i = 0; i < all.names.size(); ++i)
        from_stars.push_back(columns_.Add(all.names[i], all.values[i]));
    } else {
      const ExprPtr bound = Bind(value);
      std::string name = fmt::format("EXPR${}", columns_.names.size());
      if (value.kind == Kind::kPath) name = scope().NameOf(*bound);
      columns_.Add(item.alias ? item.alias->text : name, bound);
    }
    CheckColumnCount(columns_.names.size(), value.span);
    spans_.resize(columns_.names.size(), value.span);
  }
  const std::vector<std::string> unique = UniqueNames(columns_.schema());
  for (const size_t column : from_stars) columns_.names[column] = unique[column];
}

void OutputBinder::AddHiddenColumn(ExprPtr value, const sql::Span& span) {
  columns_.Add(fmt::format("$f{}", columns_.values.size()), std::move(value));
  spans_.push_back(span);
}

ExprPtr OutputBinder::BindSpecial(const sql::Expression& expression) {
  if (expression.kind == Kind::kOver) return BindOver(expression);
  // A column of the input wins over an alias of the same name.
  if (in_qualify_ && expression.kind == Kind::kPath && expression.path.size() == 1 &&
      !scope().HasColumn(expression.path[0])) {
    if (const auto alias = NameIndex(columns_.schema()).Find(expression.path[0]))
      return columns_.values[*alias];
  }
  return RowBinder::BindSpecial(expression);
}

ExprPtr OutputBinder::BindOver(const sql::Expression& call) {
  Ranking ranking{.span = call.span};
  if (!proto::WindowRank::Function_Parse(call.text, &ranking.over.function)) {
    throw NotImplemented("{} with OVER", call.text);
  }
  const sql::OverWindow window = ResolveWindow(*call.over, select_.windows);
  if (!call.operands.empty() || call.filter || window.frame || window.order_by.empty()) {
    throw Invalid("{} needs an ORDER BY, and takes no arguments, FILTER, ROWS or RANGE", call.text);
  }
  const auto add = [&](const sql::Expression& key) {
    if (HasOver(key)) throw InvalidAt(key.span, "OVER cannot be used in another OVER");
    ranking.values.push_back(Bind(key));
    if (ReadsColumn(*ranking.values.back(), [](uint32_t column) { return column >= kFirstRank; })) {
      throw InvalidAt(key.span, "a rank cannot be used in another OVER");
    }
    return static_cast<uint32_t>(ranking.values.size() - 1);
  };
  for (const sql::ExpressionPtr& key : window.partition_by)
    ranking.over.partition_keys.push_back(add(*key));
  for (const sql::SortKey& key : window.order_by) {
    ranking.over.order.push_back({add(*key.value), key.descending, key.nulls_first});
  }
  const auto position = static_cast<uint32_t>(
      std::ranges::find_if(rankings_,
                           [&](const Ranking& other) {
                             return other.over.function == ranking.over.function &&
                                    other.over.order == ranking.over.order &&
                                    std::ranges::equal(other.values, ranking.values, IsSameValue);
                           }) -
      rankings_.begin());
  if (position == rankings_.size()) rankings_.push_back(std::move(ranking));
  if (rankings_.size() > PlanBuilder::kMaxDepth)
    throw Invalid("a SELECT has at most {} OVER calls", PlanBuilder::kMaxDepth);
  return ColumnRef(kFirstRank + position, Type(TypeId::kBigInt).NotNull());
}

void OutputBinder::ForEachOutput(const std::function<void(ExprPtr&, const sql::Span&)>& visit) {
  for (size_t i = 0; i < spans_.size(); ++i) visit(columns_.values[i], spans_[i]);
  if (qualify_) visit(qualify_, select_.qualify->span);
  for (Ranking& ranking : rankings_) {
    for (ExprPtr& value : ranking.values) visit(value, ranking.span);
  }
}

NodePtr OutputBinder::AddRanking(const NodePtr& rows, Ranking ranking) {
  Projection columns = Projection::Of(rows->schema);
  Operator op = std::move(ranking.over);
  ForEachColumn(op,
                [&](uint32_t& key) { key = columns.AddOnce(ranking.values[key], rows->schema); });
  const NodePtr input = builder().Add(Calc{std::move(columns)}, {rows}, ranking.span);
  RecognizeWindowRank(std::get<Over>(op), *input);
  return builder().Add(std::move(op), {input}, ranking.span);
}

NodePtr OutputBinder::Plan(NodePtr rows, const sql::Span& span) {
  std::vector<uint32_t> ranks;
  for (const Ranking& ranking : rankings_) {
    rows = AddRanking(rows, ranking);
    ranks.push_back(static_cast<uint32_t>(rows->schema.size() - 1));
  }
  if (!ranks.empty()) {
    ForEachOutput([&](ExprPtr& value, const sql::Span& /*place*/) {
      value = MoveColumns(value,
                          [&](uint32_t i) { return i < kFirstRank ? i : ranks[i - kFirstRank]; });
    });
  }
  if (qualify_) rows = builder().AddFilter(rows, Conjuncts(qualify_), select_.qualify->span);
  return builder().Add(Calc{columns_}, {rows}, span);
}

}  // namespace weir::planner
