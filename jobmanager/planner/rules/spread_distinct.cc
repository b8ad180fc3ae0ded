// Equal values get the same bucket, so the counts of a group's buckets add up to its count. A row
// has one bucket, so it is copied for each list of arguments that calls count.
#include <algorithm>

#include "common/aggregates/aggregate_function.h"
#include "common/base/setting_keys.h"
#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/planner/rules/rules.h"

namespace weir::planner {
namespace {

using Columns = std::vector<uint32_t>;

bool CanSpread(const Aggregate& aggregate, const Settings& settings) {
  const auto needs_order = [](const Aggregate::Call& call) {
    return FindAggregateFunction(call.function).ordered;
  };
  if (std::ranges::any_of(aggregate.calls, needs_order)) return false;
  // All buckets of a group must agree on when it ends.
  if (!aggregate.windowing) return settings.Get(keys::kStateTtl) == Duration::zero();
  return !aggregate.windowing->IsSession() &&
         aggregate.windowing->window.time_base() != proto::PROCESSING;
}

ExprPtr BucketOf(const Columns& counted, const Schema& input) {
  std::vector<ExprPtr> values;
  for (const uint32_t column : counted) values.push_back(ColumnOf(input, column));
  return Call("$BUCKET", std::move(values));
}

// Gives each call arguments that are NULL in the copies that are not for it. The calls that are not
// spread take the first.
std::vector<Projection> Copies(Aggregate& aggregate, const std::vector<Columns>& counted,
                               const Schema& input) {
  std::vector<Projection> copies(counted.size(), Projection::Of(input));
  const auto add_only_in = [&](size_t copy, const std::string& name, const ExprPtr& value,
                               const ExprPtr& other) {
    for (size_t i = 0; i < copies.size(); ++i) copies[i].Add(name, i == copy ? value : other);
    return static_cast<uint32_t>(copies[0].values.size() - 1);
  };
  for (Aggregate::Call& call : aggregate.calls) {
    const size_t copy =
        call.spread ? std::ranges::find(counted, call.counted) - counted.begin() : 0;
    const ExprPtr value = call.arguments.empty() ? Literal("TRUE", Type(TypeId::kBoolean))
                                                 : ColumnOf(input, call.arguments[0]);
    const std::string name = call.arguments.empty() ? "$row" : "$" + input[call.arguments[0]].name;
    call.arguments.resize(std::max<size_t>(call.arguments.size(), 1));
    call.arguments[0] = add_only_in(copy, name, value, NullLiteral(value->type));
  }
  if (aggregate.windowing) {
    const ExprPtr first = aggregate.copy_column ? ColumnOf(input, *aggregate.copy_column)
                                                : IntegerLiteral(0, TypeId::kInt);
    aggregate.copy_column = add_only_in(0, "$copy", first, IntegerLiteral(1, TypeId::kInt));
  }
  for (size_t i = 0; i < copies.size(); ++i) copies[i].Add("$bucket", BucketOf(counted[i], input));
  return copies;
}

NodePtr Spread(const NodePtr& node) {
  // Beyond this, copying costs more than a hot subtask does.
  constexpr size_t kMostCopies = 4;
  Aggregate aggregate = *node->As<Aggregate>();
  std::vector<Columns> counted;
  for (Aggregate::Call& call : aggregate.calls) {
    if (call.counted.empty()) continue;
    if (std::ranges::count(counted, call.counted) == 0 && counted.size() < kMostCopies) {
      counted.push_back(call.counted);
    }
    call.spread = std::ranges::count(counted, call.counted) > 0;
  }
  if (counted.empty()) return node;

  // What is stored depends on the buckets, and over a changelog on how many copies a row has.
  for (Aggregate::Call& call : aggregate.calls) {
    if (call.spread) call.state_part += " in buckets";
    if (counted.size() > 1 && node->input().updates)
      call.state_part += fmt::format(" of {} copies", counted.size());
  }
  const Schema& input = node->input().schema;
  Calc calc{Projection::Of(input)};
  calc.columns.Add("$bucket", BucketOf(counted[0], input));
  Operator rows =
      counted.size() == 1 ? Operator(std::move(calc)) : Expand{Copies(aggregate, counted, input)};
  return MakeNode(std::move(aggregate), {MakeNode(std::move(rows), node->inputs, node->span)},
                  node->span, node->state);
}

}  // namespace

Job SpreadDistinctCounts(const Job& job, const Settings& settings) {
  if (!settings.Find(keys::kSplitDistinct).value_or(true)) return job;
  return Rewrite(job, [&](const Node& /*original*/, const NodePtr& node) {
    const auto* aggregate = node->As<Aggregate>();
    return aggregate != nullptr && CanSpread(*aggregate, settings) ? Spread(node) : node;
  });
}

}  // namespace weir::planner
