#include "jobmanager/planner/physical/physical_plan.h"

#include <absl/strings/str_join.h>

#include "common/base/setting_keys.h"
#include "common/base/text.h"
#include "common/base/time_zone.h"
#include "common/connectors/table_scan.h"
#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"
#include "jobmanager/planner/physical/plan_writer.h"
#include "jobmanager/planner/plan_validation.h"

namespace weir::planner {
namespace {

// Checks all scan.watermark.* options. The others have nothing to change: every row advances the
// watermark, and splits that are ahead always pause.
std::optional<Duration> IdleTimeoutOf(const Table& table) {
  TableOptions options(table.watermark_options);
  options.Choice("scan.watermark.emit.strategy", {"on-periodic", "on-event"});
  options.Text("scan.watermark.alignment.group");
  options.Span("scan.watermark.alignment.max-drift");
  options.Span("scan.watermark.alignment.update-interval");
  const std::optional<Duration> timeout = options.Span("scan.watermark.idle-timeout");
  options.RefuseUnknown();
  return timeout;
}

void AddScan(const Scan& scan, const Node& node, PlanWriter& writer) {
  const TableSpec& table = scan.table->spec;
  const std::optional<Duration> idle_timeout = AtOptionsOf(*scan.table, [&] {
    MakeSource(table);
    return IdleTimeoutOf(*scan.table);
  });
  proto::Node& added = writer.Add("Scan(" + table.name + ")", node);
  added.set_parallelism(ScanParallelism(table).value_or(0));
  proto::Scan& op = *added.mutable_scan();
  *op.mutable_table() = ToProto(table);
  *op.mutable_read() = ToProto(scan.read);
  for (const ExprPtr& value : scan.columns.values) *op.add_columns() = ToProto(*value);
  if (!scan.watermark) return;
  proto::Scan::Watermark& watermark = *op.mutable_watermark();
  watermark.set_time_column(scan.watermark->time_column);
  *watermark.mutable_expression() = ToProto(*scan.watermark->expression);
  watermark.set_as_column(scan.watermark->as_column);
  if (idle_timeout) watermark.set_idle_timeout_ms(idle_timeout->count());
}

void AddCalc(const Calc& calc, const Node& node, PlanWriter& writer) {
  proto::Calc& op = *writer.AddChained("Calc", node).mutable_calc();
  if (calc.filter) *op.mutable_filter() = ToProto(*calc.filter);
  for (const ExprPtr& value : calc.columns.values) *op.add_columns() = ToProto(*value);
}

void AddUnion(const Node& node, PlanWriter& writer) {
  proto::Node& added = writer.Add("Union", node);
  added.mutable_union_all();
  writer.KeepChangesInOrder(node, added);
}

void AddExpand(const Expand& expand, const Node& node, PlanWriter& writer) {
  proto::Expand& op = *writer.AddChained("Expand", node).mutable_expand();
  for (const Projection& projection : expand.projections) {
    proto::Expand::Projection& added = *op.add_projections();
    for (const ExprPtr& value : projection.values) *added.add_columns() = ToProto(*value);
  }
}

void AddInsert(const Insert& insert, const Node& node, PlanWriter& writer) {
  const Table& table = *insert.table;
  const bool accepts_updates =
      AtOptionsOf(table, [&] { return MakeSink(table.spec)->AcceptsUpdates(); });
  if (node.updates && !accepts_updates) {
    throw InvalidAt(node.span,
                    "{} is append-only, but {} at {} updates its rows; group by a window, or write "
                    "to a table that takes updates",
                    Quoted(table.spec.name), node.updates->what, node.updates->span.Place());
  }
  proto::Node& added = writer.Add("Sink(" + table.spec.name + ")", node);
  *added.mutable_sink()->mutable_table() = ToProto(table.spec);
  added.set_parallelism(SinkParallelism(table.spec).value_or(0));
  writer.KeepChangesInOrder(node, added, table.primary_key);
}

// One sink takes the late rows of all operators so far.
void AddLateRowSink(PlanWriter& writer) {
  const Schema columns = {{"line", Type::String()}};
  proto::Plan& plan = writer.plan();
  proto::Node sink;
  *sink.mutable_output() = ToProto(columns);
  for (int id = 0; id < plan.nodes_size(); ++id) {
    if (!plan.nodes(id).keeps_late_rows()) continue;
    proto::Input& input = *sink.add_inputs();
    input.set_node(static_cast<uint32_t>(id));
    input.set_late_rows(true);
  }
  if (sink.inputs().empty()) return;
  if (sink.inputs_size() > 1) {
    proto::Node& all = *plan.add_nodes() = sink;
    all.set_name("Union");
    all.mutable_union_all();
    sink.clear_inputs();
    sink.add_inputs()->set_node(writer.last_id());
  }
  sink.set_name("Sink(late rows)");
  *sink.mutable_sink()->mutable_table() =
      ToProto(TableSpec{"late rows",
                        columns,
                        {{"connector", "filesystem"},
                         {"format", "raw"},
                         {"path", writer.settings().Get(keys::kLateRowsPath).string()}}});
  sink.mutable_state()->set_id("late rows");
  sink.mutable_state()->set_description("sink of late rows");
  sink.mutable_state()->set_auxiliary(true);
  *plan.add_nodes() = std::move(sink);
}

void AddCollect(const Node& node, PlanWriter& writer) {
  proto::Node& added = writer.Add("Collect", node);
  added.mutable_collect();
  writer.KeepChangesInOrder(node, added);
}

void AddNode(const Node& node, PlanWriter& writer) {
  std::visit(Overloaded{[&](const Scan& op) { AddScan(op, node, writer); },
                        [&](const Calc& op) { AddCalc(op, node, writer); },
                        [&](const Union&) { AddUnion(node, writer); },
                        [&](const Expand& op) { AddExpand(op, node, writer); },
                        [&](const WindowAssign& op) { AddWindowAssign(op, node, writer); },
                        [&](const Aggregate& op) { AddAggregate(op, node, writer); },
                        [&](const Join& op) { AddJoin(op, node, writer); },
                        [&](const Over& op) { AddOver(op, node, writer); },
                        [&](const Insert& op) { AddInsert(op, node, writer); },
                        [&](const Collect&) { AddCollect(node, writer); }},
             node.op);
}

std::string DefaultName(const Job& job) {
  std::vector<std::string> tables;
  for (const NodePtr& sink : job) {
    if (const auto* insert = sink->As<Insert>()) tables.push_back(insert->table->spec.name);
  }
  return tables.empty() ? "collect" : "insert-into_" + absl::StrJoin(tables, ",");
}

}  // namespace

proto::Plan MakePhysicalPlan(const Job& job, const Settings& settings) {
  PlanWriter writer(settings);
  const std::vector<NodePtr> nodes = NodesOf(job);
  for (const NodePtr& node : nodes) {
    // The last node is a sink, and stays last because a Collect must.
    if (node == nodes.back()) AddLateRowSink(writer);
    AddNode(*node, writer);
  }
  proto::Plan plan = std::move(writer.plan());
  plan.set_format_version(kPlanFormatVersion);
  plan.set_name(settings.Find(keys::kPipelineName).value_or(DefaultName(job)));
  plan.mutable_settings()->insert(settings.given().begin(), settings.given().end());
  (*plan.mutable_settings())[std::string(keys::kLocalTimeZone.name)] = TimeZone::NameOf(settings);
  return plan;
}

}  // namespace weir::planner
