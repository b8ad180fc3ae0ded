#include <utility>

#include "common/expr/expr_proto.h"
#include "jobmanager/planner/logical/plan.h"
#include "jobmanager/planner/validation/operators.h"

namespace weir::validation {
namespace {

void RequireWindowEnd(const Stream& input, uint32_t column, proto::TimeBase base) {
  Require(base == proto::WALL_CLOCK || base == proto::INSTANT, "its windows must be in event time");
  const Type& end = ColumnAt(input.schema, column).type;
  Require(end.id() == TypeId::kTimestamp && end.precision() <= 3,
          "a window's end must be a TIMESTAMP(3)");
}

void RequirePartPerColumn(const proto::Node& node, size_t columns) {
  Require(std::cmp_equal(node.state().parts_size(), columns),
          "its state needs one part per input column");
}

}  // namespace

void AppendWindowColumns(const proto::Window& window, const Type& time, Schema& output) {
  planner::CheckWindow(window);
  RequireEventTime(time);
  Require(proto::TimeBase_IsValid(window.time_base()), "its time base is unknown");
  Require(window.time_base() != proto::WALL_CLOCK || time.id() == TypeId::kTimestamp,
          "a TIMESTAMP_LTZ needs another time base than WALL_CLOCK");
  for (Field& column : planner::WindowColumns(window.time_base()))
    output.push_back(std::move(column));
}

Stream DeriveWindowAssign(const proto::Node& node, const Stream& input) {
  const proto::WindowAssign& assign = node.window_assign();
  Stream output = input;
  AppendWindowColumns(assign.window(), ColumnAt(input.schema, assign.time_column()).type,
                      output.schema);
  if (assign.window().kind() != proto::Window::SESSION) {
    Require(assign.partition_keys().empty(), "only SESSION has partition keys");
    return output;
  }
  RequireHashedOn(node.inputs(0), assign.partition_keys());
  RequirePartPerColumn(node, input.schema.size());
  return {std::move(output.schema)};
}

Stream DeriveWindowRank(const proto::Node& node, const Stream& input) {
  const proto::WindowRank& rank = node.window_rank();
  Require(proto::WindowRank::Function_IsValid(rank.function()), "its function is unknown");
  Require(rank.first_rank() >= 1 && rank.first_rank() <= rank.last_rank(),
          "its ranks must ascend from 1 or more");
  for (const proto::SortKey& key : rank.order()) ColumnAt(input.schema, key.column());
  RequireWindowEnd(input, rank.window_end(), rank.time_base());
  RequireHashedOn(node.inputs(0), rank.partition_keys());
  RequirePartPerColumn(node, input.schema.size());
  Schema output = input.schema;
  if (rank.outputs_rank()) output.push_back({"", Type(TypeId::kBigInt)});
  return {std::move(output)};
}

Stream DeriveWindowJoin(const proto::Node& node, const Stream& left, const Stream& right) {
  const proto::WindowJoin& join = node.window_join();
  Require(proto::WindowJoin::Kind_IsValid(join.kind()), "its kind is unknown");
  Indexes left_keys;
  Indexes right_keys;
  for (const proto::WindowJoin::Key& key : join.keys()) {
    left_keys.Add(key.left());
    right_keys.Add(key.right());
  }
  RequireSameValues(ColumnsAt(right.schema, right_keys), ColumnsAt(left.schema, left_keys),
                    "its right keys");
  RequireHashedOn(node.inputs(0), left_keys);
  RequireHashedOn(node.inputs(1), right_keys);
  RequireWindowEnd(left, join.left_window_end(), join.time_base());
  RequireWindowEnd(right, join.right_window_end(), join.time_base());
  Schema both = left.schema;
  both.insert(both.end(), right.schema.begin(), right.schema.end());
  RequirePartPerColumn(node, both.size());
  Require(!join.has_condition() || FromProto(join.condition(), both)->type.id() == TypeId::kBoolean,
          "its condition is not BOOLEAN");
  return {planner::Join{join.kind()}.PutsOutRight() ? both : left.schema};
}

}  // namespace weir::validation
