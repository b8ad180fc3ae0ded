// The operators that hold rows until their window closes.
#include "common/expr/expr_proto.h"
#include "jobmanager/planner/physical/plan_writer.h"

namespace weir::planner {
namespace {

proto::Node& AddHolding(const std::string& name, const Node& node, PlanWriter& writer) {
  proto::Node& added = writer.Add(name, node);
  writer.KeepLateRows(node, added);
  auto meaning = node.state.columns.begin();
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    const Node& input = *node.inputs[side];
    const char* prefix = node.inputs.size() == 1 ? "" : side == 0 ? "left " : "right ";
    for (size_t i = 0; i < input.schema.size(); ++i) {
      // A retraction finds its row by all its columns, so none may move or go.
      added.mutable_state()->add_parts(fmt::format(
          "{}{} {}{}", prefix, *meaning++, input.schema[i].type.WithNullable(true).ToString(),
          input.updates ? fmt::format(" as column {} of {}", i + 1, input.schema.size()) : ""));
    }
  }
  return added;
}

proto::TimeBase EventTimeOf(const Node& node, uint32_t window_end, const char* what) {
  const proto::TimeBase base = node.input().time[window_end].base;
  if (base == proto::PROCESSING) throw NotImplementedAt(node.span, "{} in processing time", what);
  return base;
}

sql::PlacedError Unrecognized(const Node& node, const char* feature, const char* advice) {
  return {node.span,
          {ErrorCode::kNotImplemented, fmt::format("{} is not implemented; {}", feature, advice)}};
}

}  // namespace

void AddWindowAssign(const WindowAssign& assign, const Node& node, PlanWriter& writer) {
  const Windowing& windowing = assign.windowing;
  if (windowing.IsSession() && !WaitsForWatermarks(node) && node.input().updates) {
    throw NotImplementedAt(
        node.span, "SESSION in processing time over an updating stream, without aggregation,");
  }
  const std::vector<uint32_t>& keys = windowing.partition_keys;
  proto::Node& added =
      windowing.IsSession()
          ? AddHolding("WindowAssign" + Label("SESSION", keys, node.schema), node, writer)
          : writer.AddChained("WindowAssign", node);
  if (windowing.IsSession()) HashOn(keys, *added.mutable_inputs(0));
  proto::WindowAssign& op = *added.mutable_window_assign();
  *op.mutable_window() = windowing.window;
  op.set_time_column(windowing.time_column);
  op.mutable_partition_keys()->Assign(keys.begin(), keys.end());
}

void AddJoin(const Join& join, const Node& node, PlanWriter& writer) {
  if (!join.window_ends) {
    throw Unrecognized(
        node, "a join without windows",
        "for a window join, both sides must come from window functions over the same "
        "kind of time, and the condition must equate their window_start and their window_end");
  }
  std::vector<uint32_t> left;
  std::vector<uint32_t> right;
  proto::WindowJoin op;
  for (const Join::Key& key : join.keys) {
    proto::WindowJoin::Key& added = *op.add_keys();
    added.set_left(left.emplace_back(key.left));
    added.set_right(right.emplace_back(key.right));
    added.set_null_safe(key.null_safe);
  }
  op.set_kind(join.kind);
  op.set_left_window_end(join.window_ends->left);
  op.set_right_window_end(join.window_ends->right);
  op.set_time_base(EventTimeOf(node, join.window_ends->left, "a window join"));
  if (join.condition) *op.mutable_condition() = ToProto(*join.condition);
  proto::Node& added = AddHolding(
      "WindowJoin" + Label(proto::WindowJoin::Kind_Name(join.kind), left, node.input().schema),
      node, writer);
  *added.mutable_window_join() = std::move(op);
  HashOn(left, *added.mutable_inputs(0));
  HashOn(right, *added.mutable_inputs(1));
}

void AddOver(const Over& over, const Node& node, PlanWriter& writer) {
  if (!over.window_end) {
    throw Unrecognized(node, "a ranking without windows",
                       "for a window Top-N, PARTITION BY must hold the window_start and window_end "
                       "of a window function");
  }
  if (!over.kept) {
    throw Unrecognized(node, "a ranking of all rows",
                       "for a window Top-N, limit the rank by a constant, as in WHERE place <= 3 "
                       "in an outer query");
  }
  proto::Node& added =
      AddHolding("WindowRank" + Label("", over.partition_keys, node.schema), node, writer);
  HashOn(over.partition_keys, *added.mutable_inputs(0));
  proto::WindowRank& op = *added.mutable_window_rank();
  op.set_function(over.function);
  op.mutable_partition_keys()->Assign(over.partition_keys.begin(), over.partition_keys.end());
  for (const Over::SortKey& key : over.order) {
    proto::SortKey& sort = *op.add_order();
    sort.set_column(key.column);
    sort.set_descending(key.descending);
    sort.set_nulls_first(key.nulls_first);
  }
  op.set_window_end(*over.window_end);
  op.set_time_base(EventTimeOf(node, *over.window_end, "a window Top-N"));
  op.set_first_rank(over.kept->first);
  op.set_last_rank(over.kept->last);
  op.set_outputs_rank(over.outputs_rank);
  op.set_last_wins_ties(over.last_wins_ties);
}

}  // namespace weir::planner
