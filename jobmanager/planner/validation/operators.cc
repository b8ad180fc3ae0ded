#include "jobmanager/planner/validation/operators.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "common/connectors/table_scan.h"
#include "common/data/type_proto.h"
#include "common/expr/coercion.h"
#include "common/expr/expr_proto.h"

namespace weir::validation {
namespace {

using Expressions = google::protobuf::RepeatedPtrField<proto::Expr>;

Schema TypesOf(const Expressions& values, const Schema& input) {
  Schema columns;
  for (const proto::Expr& value : values) columns.push_back({"", FromProto(value, input)->type});
  return columns;
}

void RequireUniqueNames(std::span<const Field> fields) {
  std::set<std::string_view> names;
  for (const Field& field : fields) {
    if (!names.insert(field.name).second)
      throw Invalid("its table has {} twice", Quoted(field.name));
    RequireUniqueNames(field.type.fields());
  }
}

TableSpec TableOf(const proto::Table& table) {
  TableSpec spec = FromProto(table);
  RequireUniqueNames(spec.columns);
  return spec;
}

void RequireSubset(std::span<const Field> read, std::span<const Field> declared) {
  auto next = declared.begin();
  for (const Field& field : read) {
    next = std::find_if(next, declared.end(),
                        [&](const Field& each) { return each.name == field.name; });
    const bool is_row = field.type.id() == TypeId::kRow;
    if (next == declared.end() ||
        (is_row ? next->type.id() != TypeId::kRow : next->type != field.type)) {
      throw Invalid("it reads {}, which its table does not declare so", Quoted(field.name));
    }
    RequireSubset(field.type.fields(), next->type.fields());
    ++next;
  }
}

Stream DeriveScan(const proto::Scan& scan) {
  const TableSpec table = TableOf(scan.table());
  const bool updates = MakeSource(table)->GivesUpdates();
  const Schema read = FromProto(scan.read());
  RequireSubset(read, table.columns);
  Schema output = TypesOf(scan.columns(), read);
  if (scan.has_watermark()) {
    const proto::Scan::Watermark& watermark = scan.watermark();
    const Field time = ColumnAt(output, watermark.time_column());
    RequireEventTime(time.type);
    RequireEventTime(FromProto(watermark.expression(), output)->type);
    RequireDuration(watermark.idle_timeout_ms(), "its idle timeout");
    if (watermark.as_column()) output.push_back(time);
  }
  return {std::move(output), updates};
}

Stream DeriveCalc(const proto::Calc& calc, const Stream& input) {
  Require(
      !calc.has_filter() || FromProto(calc.filter(), input.schema)->type.id() == TypeId::kBoolean,
      "its filter is not BOOLEAN");
  return {TypesOf(calc.columns(), input.schema), input.updates};
}

Stream DeriveUnion(std::span<const Stream> inputs) {
  for (const Stream& input : inputs) RequireSameValues(input.schema, inputs[0].schema, "an input");
  return {inputs[0].schema, std::ranges::any_of(inputs, &Stream::updates)};
}

Stream DeriveExpand(const proto::Expand& expand, const Stream& input) {
  Require(!expand.projections().empty(), "it has no projection");
  const Schema output = TypesOf(expand.projections(0).columns(), input.schema);
  for (const proto::Expand::Projection& projection : expand.projections()) {
    RequireSameValues(TypesOf(projection.columns(), input.schema), output, "a projection");
  }
  return {output, input.updates};
}

Stream DeriveSink(const proto::Sink& sink, const Stream& input) {
  const TableSpec table = TableOf(sink.table());
  RequireSameValues(table.columns, input.schema, "its table");
  Require(MakeSink(table)->AcceptsUpdates() || !input.updates, "its table takes no updates");
  return input;
}

bool AssignsSessions(const proto::Node& node) {
  return node.window_assign().window().kind() == proto::Window::SESSION;
}

}  // namespace

Stream Derive(const proto::Node& node, std::span<const Stream> inputs) {
  switch (node.operator_case()) {
    case proto::Node::kScan:
      return DeriveScan(node.scan());
    case proto::Node::kCalc:
      return DeriveCalc(node.calc(), inputs[0]);
    case proto::Node::kUnionAll:
      return DeriveUnion(inputs);
    case proto::Node::kExpand:
      return DeriveExpand(node.expand(), inputs[0]);
    case proto::Node::kWindowAssign:
      return DeriveWindowAssign(node, inputs[0]);
    case proto::Node::kPartialAggregate:
    case proto::Node::kSpreadDistinct:
    case proto::Node::kFinalAggregate:
    case proto::Node::kSessionAggregate:
      return DeriveAggregation(node, inputs[0]);
    case proto::Node::kWindowRank:
      return DeriveWindowRank(node, inputs[0]);
    case proto::Node::kWindowJoin:
      return DeriveWindowJoin(node, inputs[0], inputs[1]);
    case proto::Node::kSink:
      return DeriveSink(node.sink(), inputs[0]);
    case proto::Node::kCollect:
      return inputs[0];
    case proto::Node::OPERATOR_NOT_SET:
      break;
  }
  throw Invalid("it has no known operator");
}

bool HasState(const proto::Node& node) {
  return node.has_scan() || node.has_sink() || node.has_window_rank() || node.has_window_join() ||
         AssignsSessions(node) || (AggregationOf(node) != nullptr && !node.has_partial_aggregate());
}

bool FindsLateRows(const proto::Node& node) {
  if (const proto::Aggregation* aggregation = AggregationOf(node)) {
    return aggregation->has_window() && HasState(node) && !ReadsPartials(node);
  }
  return node.has_window_rank() || node.has_window_join() || AssignsSessions(node);
}

void Require(bool condition, const char* complaint) {
  if (!condition) throw Invalid("{}", complaint);
}

void RequireSameValues(const Schema& declared, const Schema& actual, const char* what) {
  if (declared.size() != actual.size()) {
    throw Invalid("{} has {} columns, but should have {}", what, declared.size(), actual.size());
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    if (expr::HasSameValues(declared[i].type, actual[i].type)) continue;
    throw Invalid("column {} of {} is {}, but should be {}", Quoted(declared[i].name), what,
                  declared[i].type.ToString(), actual[i].type.ToString());
  }
}

const Field& ColumnAt(const Schema& schema, uint32_t index) {
  if (index >= schema.size()) throw Invalid("there is no column {} among {}", index, schema.size());
  return schema[index];
}

Schema ColumnsAt(const Schema& schema, const Indexes& indexes) {
  Schema columns;
  for (const uint32_t index : indexes) columns.push_back(ColumnAt(schema, index));
  return columns;
}

void RequireEventTime(const Type& type) {
  Require(type.IsTimestamp() && type.precision() <= 3,
          "event time must be a timestamp with a precision of 0 to 3");
}

void RequireDuration(int64_t milliseconds, const char* what) {
  constexpr std::chrono::years kLongest(10'000);
  if (milliseconds < 0 || Duration(milliseconds) > kLongest) {
    throw Invalid("{} must be between 0 and {} years", what, kLongest.count());
  }
}

void RequireHashedOn(const proto::Input& input, const Indexes& keys) {
  Require(input.distribution() == proto::Input::HASH && std::ranges::equal(input.keys(), keys),
          "its input is not distributed by its keys");
}

}  // namespace weir::validation
