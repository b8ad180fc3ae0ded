#include "jobmanager/planner/physical/physical_plan.h"

#include <absl/strings/str_join.h>

#include <numeric>
#include <unordered_map>

#include "common/base/setting_keys.h"
#include "common/base/text.h"
#include "common/base/time_zone.h"
#include "common/connectors/table_scan.h"
#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"
#include "jobmanager/planner/plan_validation.h"

namespace weir::planner {
namespace {

std::vector<uint32_t> FirstColumns(size_t count) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

void HashOn(const std::vector<uint32_t>& keys, proto::Input& input) {
  input.set_distribution(proto::Input::HASH);
  input.mutable_keys()->Assign(keys.begin(), keys.end());
}

proto::Aggregation MakeAggregation(const Aggregate& aggregate, const Node& input) {
  proto::Aggregation aggregation;
  *aggregation.mutable_input() = ToProto(input.schema);
  aggregation.mutable_keys()->Assign(aggregate.keys.begin(), aggregate.keys.end());
  for (const Aggregate::Call& call : aggregate.calls) {
    proto::AggregateCall& added = *aggregation.add_calls();
    added.set_function(call.function);
    added.mutable_arguments()->Assign(call.arguments.begin(), call.arguments.end());
    added.set_distinct(call.distinct);
    added.set_text(call.text);
  }
  aggregation.set_input_updates(input.updates != nullptr);
  if (aggregate.windowing) {
    *aggregation.mutable_window() = aggregate.windowing->window;
    aggregation.set_time_column(aggregate.windowing->time_column);
  }
  return aggregation;
}

// "(TUMBLE, region, item)": enough to tell the aggregations of a job apart in its status.
std::string Label(const Aggregate& aggregate, const Node& node) {
  constexpr size_t kMostParts = 4;
  std::vector<std::string> parts;
  if (aggregate.windowing)
    parts.push_back(proto::Window::Kind_Name(aggregate.windowing->window.kind()));
  for (size_t i = 0; i < aggregate.keys.size() && parts.size() < kMostParts; ++i) {
    parts.push_back(node.schema[i].name);
  }
  return parts.empty() ? "" : "(" + absl::StrJoin(parts, ", ") + ")";
}

class PhysicalPlanner {
 public:
  explicit PhysicalPlanner(const Settings& settings) : settings_(settings) {}

  proto::Plan Run(const Job& job) {
    for (const NodePtr& node : NodesOf(job)) {
      std::visit([&](const auto& op) { Add(op, *node); }, node->op);
      ids_[node.get()] = LastId();
    }
    plan_.set_format_version(kPlanFormatVersion);
    plan_.set_name(settings_.Find(keys::kPipelineName).value_or(DefaultName(job)));
    plan_.mutable_settings()->insert(settings_.given().begin(), settings_.given().end());
    (*plan_.mutable_settings())[std::string(keys::kLocalTimeZone.name)] =
        TimeZone::NameOf(settings_);
    return std::move(plan_);
  }

 private:
  static std::string DefaultName(const Job& job) {
    std::vector<std::string> tables;
    for (const NodePtr& sink : job) {
      if (const auto* insert = sink->As<Insert>()) tables.push_back(insert->table->spec.name);
    }
    return tables.empty() ? "collect" : "insert-into_" + absl::StrJoin(tables, ",");
  }

  uint32_t LastId() const { return static_cast<uint32_t>(plan_.nodes_size() - 1); }
  uint32_t ParallelismOf(const Node& node) const {
    return plan_.nodes(static_cast<int>(ids_.at(&node))).parallelism();
  }

  // With the job's parallelism, and FORWARD inputs.
  proto::Node& AddNode(const std::string& name, const Node& node) {
    proto::Node& added = *plan_.add_nodes();
    added.set_name(name);
    for (const NodePtr& input : node.inputs) added.add_inputs()->set_node(ids_.at(input.get()));
    *added.mutable_output() = ToProto(node.schema);
    added.set_updates(node.updates != nullptr);
    if (!node.state.id.empty()) {
      added.mutable_state()->set_id(node.state.id);
      added.mutable_state()->set_description(node.state.description);
    }
    return added;
  }

  // With the parallelism of its input, so that both run in one task.
  proto::Node& AddChained(const std::string& name, const Node& node) {
    proto::Node& added = AddNode(name, node);
    added.set_parallelism(ParallelismOf(node.input()));
    return added;
  }

  void Add(const Scan& scan, const Node& node) {
    const TableSpec& table = scan.table->spec;
    AtOptionsOf(*scan.table, [&] { MakeSource(table); });
    proto::Node& added = AddNode("Scan(" + table.name + ")", node);
    added.set_parallelism(ScanParallelism(table).value_or(0));
    proto::Scan& op = *added.mutable_scan();
    *op.mutable_table() = ToProto(table);
    *op.mutable_read() = ToProto(scan.read);
    for (const ExprPtr& value : scan.columns.values) *op.add_columns() = ToProto(*value);
    if (scan.watermark) {
      op.mutable_watermark()->set_time_column(scan.watermark->time_column);
      *op.mutable_watermark()->mutable_expression() = ToProto(*scan.watermark->expression);
    }
  }

  void Add(const Calc& calc, const Node& node) {
    proto::Calc& op = *AddChained("Calc", node).mutable_calc();
    if (calc.filter) *op.mutable_filter() = ToProto(*calc.filter);
    for (const ExprPtr& value : calc.columns.values) *op.add_columns() = ToProto(*value);
  }

  void Add(const Union& /*op*/, const Node& node) { AddNode("Union", node).mutable_union_all(); }

  void Add(const WindowAssign& assign, const Node& node) {
    proto::WindowAssign& op = *AddChained("WindowAssign", node).mutable_window_assign();
    *op.mutable_window() = assign.windowing.window;
    op.set_time_column(assign.windowing.time_column);
  }

  void Add(const Aggregate& aggregate, const Node& node) {
    const proto::Aggregation aggregation = MakeAggregation(aggregate, node.input());
    const bool one_phase = settings_.Get(keys::kAggPhaseStrategy) == "ONE_PHASE";

    proto::Node& partial = AddChained("PartialAggregate" + Label(aggregate, node), node);
    *partial.mutable_partial_aggregate()->mutable_aggregation() = aggregation;
    Schema partials(node.schema.begin(), node.schema.begin() + std::ssize(aggregate.keys));
    partials.push_back({"$partial", Type::Bytes().NotNull()});
    *partial.mutable_output() = ToProto(partials);
    partial.set_updates(false);
    partial.clear_state();
    if (one_phase) {
      HashOn(aggregate.keys, *partial.mutable_inputs(0));
      partial.set_parallelism(0);
    }

    const uint32_t partial_id = LastId();
    proto::Node& merging = AddNode("FinalAggregate" + Label(aggregate, node), node);
    *merging.mutable_final_aggregate()->mutable_aggregation() = aggregation;
    merging.mutable_inputs(0)->set_node(partial_id);
    if (!one_phase) HashOn(FirstColumns(aggregate.keys.size()), *merging.mutable_inputs(0));
    for (const Aggregate::Call& call : aggregate.calls)
      merging.mutable_state()->add_parts(call.state_part);
  }

  void Add(const Insert& insert, const Node& node) {
    const Table& table = *insert.table;
    const bool accepts_updates =
        AtOptionsOf(table, [&] { return MakeSink(table.spec)->AcceptsUpdates(); });
    if (node.updates && !accepts_updates) {
      throw InvalidAt(
          node.span,
          "{} is append-only, but {} at {} updates its rows; group by a window, or write "
          "to a table that takes updates",
          Quoted(table.spec.name), node.updates->what, node.updates->span.Place());
    }
    proto::Node& added = AddNode("Sink(" + table.spec.name + ")", node);
    *added.mutable_sink()->mutable_table() = ToProto(table.spec);
    added.set_parallelism(SinkParallelism(table.spec).value_or(0));
    if (node.updates && added.parallelism() != ParallelismOf(node.input())) {
      // A retraction must follow its row.
      HashOn(table.primary_key.empty() ? FirstColumns(node.schema.size()) : table.primary_key,
             *added.mutable_inputs(0));
    }
  }

  void Add(const Collect& /*op*/, const Node& node) { AddNode("Collect", node).mutable_collect(); }

  const Settings& settings_;
  proto::Plan plan_;
  std::unordered_map<const Node*, uint32_t> ids_;
};

}  // namespace

proto::Plan MakePhysicalPlan(const Job& job, const Settings& settings) {
  return PhysicalPlanner(settings).Run(job);
}

}  // namespace weir::planner
