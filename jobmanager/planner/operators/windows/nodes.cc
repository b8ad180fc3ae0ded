#include "jobmanager/planner/operators/windows/nodes.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "jobmanager/planner/operators/windows/windows.h"
#include "jobmanager/planner/physical/checks.h"
#include "jobmanager/planner/physical/descriptions.h"

namespace weir::planner {
namespace {

Checked CheckAssign(const proto::Node& node, std::span<const Stream> inputs) {
  const Stream& input = inputs[0];
  const proto::WindowAssign& assign = node.window_assign();
  Checked output{input.schema, input.updates};
  AppendWindowColumns(assign.window(), ColumnAt(input.schema, assign.time_column()).type,
                      output.schema);
  if (assign.window().kind() != proto::Window::SESSION) {
    Require(assign.partition_keys().empty(), "only SESSION has partition keys");
    return output;
  }
  RequireHashedOn(node.inputs(0), assign.partition_keys());
  RequirePartPerColumn(node, input.schema.size());
  return {.schema = std::move(output.schema), .has_state = true, .finds_late_rows = true};
}

std::string DescribeAssign(const proto::Node& node, std::span<const Schema> inputs) {
  const proto::WindowAssign& assign = node.window_assign();
  const Schema& input = inputs[0];
  const bool sessions = assign.window().kind() == proto::Window::SESSION;
  return "WindowAssign" + DescribeWindow(assign.window(), input[assign.time_column()]) +
         (sessions ? List("partition", NamesOf(assign.partition_keys(), input)) : "");
}

}  // namespace

std::vector<NodeKind> WindowNodeKinds() {
  return {{proto::Node::kWindowAssign, 1, CheckAssign, DescribeAssign}};
}

void AppendWindowColumns(const proto::Window& window, const Type& time, Schema& output) {
  CheckWindow(window);
  RequireEventTime(time);
  Require(proto::TimeBase_IsValid(window.time_base()), "its time base is unknown");
  Require(window.time_base() != proto::WALL_CLOCK || time.id() == TypeId::kTimestamp,
          "a TIMESTAMP_LTZ needs another time base than WALL_CLOCK");
  Require(window.time_base() != proto::PROCESSING || time.id() == TypeId::kTimestampLtz,
          "processing time is a TIMESTAMP_LTZ");
  for (Field& column : WindowColumns(window.time_base())) output.push_back(std::move(column));
}

void RequireWindowEnd(const Stream& input, uint32_t column, proto::TimeBase base) {
  Require(base == proto::WALL_CLOCK || base == proto::INSTANT, "its windows must be in event time");
  const Type& end = ColumnAt(input.schema, column).type;
  Require(end.id() == TypeId::kTimestamp && end.precision() <= 3,
          "a window's end must be a TIMESTAMP(3)");
}

std::string DescribeWindow(const proto::Window& window, const Field& time) {
  Texts arguments = {time.name};
  if (window.kind() == proto::Window::HOP || window.kind() == proto::Window::CUMULATE) {
    arguments.push_back(Length(window.step_ms(), window.step_months()));
  }
  arguments.push_back(Length(window.size_ms(), window.size_months()));
  if (window.offset_ms() != 0 || window.offset_months() != 0) {
    arguments.push_back("offset " + Length(window.offset_ms(), window.offset_months()));
  }
  if (window.time_base() != proto::WALL_CLOCK) {
    arguments.emplace_back(window.time_base() == proto::INSTANT ? "local time" : "processing time");
  }
  return absl::StrCat(" window=", proto::Window::Kind_Name(window.kind()), "(",
                      absl::StrJoin(arguments, ", "), ")");
}

}  // namespace weir::planner
