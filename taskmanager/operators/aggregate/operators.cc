#include "taskmanager/operators/aggregate/operators.h"

#include "common/data/type_proto.h"

namespace weir {
namespace {

std::unique_ptr<Operator> MakeSpread(Aggregation aggregation, const OperatorContext& context) {
  if (aggregation.windows) return MakeWindowSpread(std::move(aggregation), context);
  return MakeGroupSpread(std::move(aggregation), context);
}

std::unique_ptr<Operator> MakeFinal(Aggregation aggregation, Schema output,
                                    const OperatorContext& context) {
  if (!aggregation.windows) return MakeGroupAggregate(std::move(aggregation), context);
  const auto make = aggregation.firing ? MakeFiringAggregate : MakeWindowAggregate;
  return make(std::move(aggregation), std::move(output), context);
}

}  // namespace

std::unique_ptr<Operator> MakeAggregate(const proto::Plan& plan, const OperatorContext& context) {
  const proto::Node& node = plan.nodes(static_cast<int>(context.node));
  if (node.has_partial_aggregate()) {
    return MakePartialAggregate(Aggregation::BeforeFinal(node.partial_aggregate().aggregation()),
                                context);
  }
  const bool spreads = node.has_spread_distinct();
  const proto::Aggregation& aggregation =
      spreads ? node.spread_distinct().aggregation() : node.final_aggregate().aggregation();
  auto phase = spreads ? MakeSpread(Aggregation::BeforeFinal(aggregation), context)
                       : MakeFinal(Aggregation(aggregation), FromProto(node.output()), context);
  if (!node.spread_distinct().reads_rows() && !node.final_aggregate().reads_rows()) return phase;
  return MakeRowReader(Aggregation::BeforeFinal(aggregation), std::move(phase), plan, context);
}

}  // namespace weir
