#include "jobmanager/planner/plan_validation.h"

#include <algorithm>
#include <set>

#include "common/aggregates/aggregate_function.h"
#include "common/base/settings.h"
#include "common/base/text.h"
#include "common/connectors/table_scan.h"
#include "common/data/key_group.h"
#include "common/data/type_proto.h"
#include "common/expr/coercion.h"
#include "common/expr/expr_proto.h"
#include "common/windows/window.h"
#include "jobmanager/planner/logical/plan.h"

namespace weir {
namespace {

constexpr int kMaxNodes = 20'000;
// Chained operators call each other, so this bounds a task's stack.
constexpr size_t kMaxDepth = 2048;

using Indexes = google::protobuf::RepeatedField<uint32_t>;
using Expressions = google::protobuf::RepeatedPtrField<proto::Expr>;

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

Schema TypesOf(const Expressions& values, const Schema& input) {
  Schema columns;
  for (const proto::Expr& value : values) columns.push_back({"", FromProto(value, input)->type});
  return columns;
}

void RequireEventTime(const Type& type) {
  Require(type.IsTimestamp() && type.precision() <= 3,
          "event time must be a timestamp with a precision of 0 to 3");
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

void AppendWindowColumns(const proto::Window& window, const Type& time, Schema& output) {
  Windows::FromProto(window);
  RequireEventTime(time);
  for (Field& column : planner::WindowColumns(time)) output.push_back(std::move(column));
}

bool Equal(const Indexes& left, const Indexes& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end());
}

// What a node puts out, going by its operator and inputs.
struct Stream {
  Schema schema;
  bool updates = false;
};

class Validator {
 public:
  explicit Validator(const proto::Plan& plan) : plan_(plan), consumed_(plan.nodes_size()) {}

  void Run() {
    ForEachNode([&](const proto::Node& node, int /*id*/) { Check(node); });
    ForEachNode([&](const proto::Node& node, int id) {
      Require(consumed_[id] || IsSink(node), "nothing reads its output");
      Require(!node.has_collect() || id + 1 == plan_.nodes_size(),
              "a Collect must be the last node");
    });
  }

 private:
  template <typename Visit>
  void ForEachNode(const Visit& visit) const {
    for (int id = 0; id < plan_.nodes_size(); ++id) {
      try {
        visit(plan_.nodes(id), id);
      } catch (const Error& error) {
        throw error.In(fmt::format("node {} {} of the plan", id, Quoted(plan_.nodes(id).name())));
      }
    }
  }

  static bool IsSink(const proto::Node& node) { return node.has_sink() || node.has_collect(); }

  const proto::Node& Producer(const proto::Input& input) const {
    return plan_.nodes(static_cast<int>(input.node()));
  }

  void Check(const proto::Node& node) {
    Require(node.parallelism() <= kMostKeyGroups, "its parallelism is too high");
    CheckInputs(node);
    CheckState(node);
    const Stream derived = Derive(node);
    Schema output = FromProto(node.output());
    RequireSameValues(output, derived.schema, "its output");
    Require(node.updates() == derived.updates, "`updates` disagrees with its operator and inputs");
    streams_.push_back({std::move(output), node.updates()});
  }

  void CheckInputs(const proto::Node& node) {
    Require(node.has_union_all() ? node.inputs_size() > 0
                                 : node.inputs_size() == (node.has_scan() ? 0 : 1),
            "it has the wrong number of inputs");
    size_t depth = 1;
    for (const proto::Input& input : node.inputs()) {
      Require(input.node() < streams_.size(), "its inputs must come before it");
      const proto::Node& producer = Producer(input);
      Require(!IsSink(producer), "it reads from a sink");
      Require(producer.has_partial_aggregate() == node.has_final_aggregate(),
              "a PartialAggregate must be followed by a FinalAggregate, and only by that");
      Require(proto::Input::Distribution_IsValid(input.distribution()),
              "its distribution is unknown");
      const bool hashed = input.distribution() == proto::Input::HASH;
      Require(hashed || input.keys().empty(), "only a HASH input has keys");
      ColumnsAt(streams_[input.node()].schema, input.keys());
      Require(
          !producer.updates() || hashed || StaysInSubtask(input, node),
          "an updating stream must not be rebalanced, since a retraction could overtake its row");
      consumed_[input.node()] = true;
      depth = std::max(depth, depths_[input.node()] + 1);
    }
    if (depth > kMaxDepth) throw Invalid("more than {} operators are chained", kMaxDepth);
    depths_.push_back(depth);
  }

  bool StaysInSubtask(const proto::Input& input, const proto::Node& consumer) const {
    return input.distribution() == proto::Input::FORWARD &&
           Producer(input).parallelism() == consumer.parallelism();
  }

  void CheckState(const proto::Node& node) {
    if (!node.has_scan() && !node.has_final_aggregate() && !node.has_sink()) {
      Require(!node.has_state(), "it has a state id, but no state");
      return;
    }
    Require(!node.state().id().empty(), "it has no state id");
    Require(state_ids_.insert(node.state().id()).second, "another node has its state id");
  }

  Stream Derive(const proto::Node& node) const {
    if (node.has_scan()) return {DeriveScan(node.scan())};
    Stream stream = streams_[node.inputs(0).node()];
    switch (node.operator_case()) {
      case proto::Node::kCalc:
        Require(!node.calc().has_filter() ||
                    FromProto(node.calc().filter(), stream.schema)->type.id() == TypeId::kBoolean,
                "its filter is not BOOLEAN");
        return {TypesOf(node.calc().columns(), stream.schema), stream.updates};
      case proto::Node::kUnionAll:
        for (const proto::Input& input : node.inputs()) {
          RequireSameValues(streams_[input.node()].schema, stream.schema, "an input");
          stream.updates = stream.updates || streams_[input.node()].updates;
        }
        return stream;
      case proto::Node::kWindowAssign: {
        const Type time = ColumnAt(stream.schema, node.window_assign().time_column()).type;
        AppendWindowColumns(node.window_assign().window(), time, stream.schema);
        return stream;
      }
      case proto::Node::kPartialAggregate:
        return DerivePartial(node.partial_aggregate().aggregation(), stream);
      case proto::Node::kFinalAggregate:
        return DeriveFinal(node);
      case proto::Node::kSink: {
        const TableSpec table = TableOf(node.sink().table());
        RequireSameValues(table.columns, stream.schema, "its table");
        Require(MakeSink(table)->AcceptsUpdates() || !stream.updates, "its table takes no updates");
        return stream;
      }
      case proto::Node::kCollect:
        return stream;
      default:
        throw Invalid("it has no known operator");
    }
  }

  static Schema DeriveScan(const proto::Scan& scan) {
    const TableSpec table = TableOf(scan.table());
    MakeSource(table);
    const Schema read = FromProto(scan.read());
    RequireSubset(read, table.columns);
    Schema output = TypesOf(scan.columns(), read);
    if (scan.has_watermark()) {
      RequireEventTime(ColumnAt(output, scan.watermark().time_column()).type);
      RequireEventTime(FromProto(scan.watermark().expression(), output)->type);
    }
    return output;
  }

  static Stream DerivePartial(const proto::Aggregation& aggregation, const Stream& input) {
    RequireSameValues(FromProto(aggregation.input()), input.schema, "its aggregation's input");
    Require(aggregation.input_updates() == input.updates,
            "`input_updates` disagrees with its input");
    if (aggregation.has_window() && input.updates)
      throw NotImplemented("a window over an updating stream");
    Schema output = ColumnsAt(input.schema, aggregation.keys());
    output.push_back({"", Type::Bytes()});
    return {std::move(output)};
  }

  Stream DeriveFinal(const proto::Node& node) const {
    const proto::Aggregation& aggregation = node.final_aggregate().aggregation();
    const proto::Node& partial = Producer(node.inputs(0));
    Require(aggregation.SerializeAsString() ==
                partial.partial_aggregate().aggregation().SerializeAsString(),
            "its aggregation differs from that of its PartialAggregate");
    Require(IsDistributedByKeys(node, partial), "its input is not distributed by its keys");
    Require(node.state().parts_size() == aggregation.calls_size(),
            "its state needs one part per call");

    const Schema input = FromProto(aggregation.input());
    Schema output = ColumnsAt(input, aggregation.keys());
    for (const proto::AggregateCall& call : aggregation.calls()) {
      if (!IsAggregateFunction(call.function()))
        throw Invalid("no aggregate {}", Quoted(call.function()));
      Require(!call.distinct() || !call.arguments().empty(), "DISTINCT needs an argument");
      std::vector<Type> types;
      for (const Field& argument : ColumnsAt(input, call.arguments()))
        types.push_back(argument.type);
      output.push_back({"", AggregateResultType(call.function(), types)});
    }
    if (aggregation.has_window()) {
      AppendWindowColumns(aggregation.window(), ColumnAt(input, aggregation.time_column()).type,
                          output);
    }
    return {std::move(output), !aggregation.has_window()};
  }

  // The shuffle is between the two phases, or before both.
  bool IsDistributedByKeys(const proto::Node& node, const proto::Node& partial) const {
    const Indexes& keys = node.final_aggregate().aggregation().keys();
    const proto::Input& between = node.inputs(0);
    if (between.distribution() == proto::Input::HASH) {
      Indexes leading;
      for (int i = 0; i < keys.size(); ++i) leading.Add(static_cast<uint32_t>(i));
      return Equal(between.keys(), leading);
    }
    const proto::Input& before = partial.inputs(0);
    return StaysInSubtask(between, node) && before.distribution() == proto::Input::HASH &&
           Equal(before.keys(), keys);
  }

  const proto::Plan& plan_;
  std::vector<bool> consumed_;
  std::vector<Stream> streams_;  // Of the nodes that are checked so far.
  std::vector<size_t> depths_;
  std::set<std::string> state_ids_;
};

}  // namespace

void ValidatePlan(const proto::Plan& plan) {
  if (plan.format_version() != kPlanFormatVersion) {
    throw Invalid("the plan has format version {}, but this release of Weir reads version {}",
                  plan.format_version(), kPlanFormatVersion);
  }
  if (plan.nodes().empty() || plan.nodes_size() > kMaxNodes) {
    throw Invalid("a plan has 1 to {} nodes, but this one has {}", kMaxNodes, plan.nodes_size());
  }
  Settings::From(plan.settings());
  Validator(plan).Run();
}

}  // namespace weir
