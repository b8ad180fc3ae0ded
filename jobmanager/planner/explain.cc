#include "jobmanager/planner/explain.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <vector>

#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"

namespace weir {
namespace {

using Texts = std::vector<std::string>;

// " label=[a, b]".
std::string List(const char* label, const Texts& items) {
  return absl::StrCat(" ", label, "=[", absl::StrJoin(items, ", "), "]");
}

template <typename Columns>
Texts NamesOf(const Columns& columns, const Schema& schema) {
  Texts names;
  for (const uint32_t column : columns) names.push_back(schema[column].name);
  return names;
}

// "bid(auction, price)" for a ROW.
Texts NestedNames(std::span<const Field> fields) {
  Texts names;
  for (const Field& field : fields) {
    const Texts inner =
        field.type.id() == TypeId::kRow ? NestedNames(field.type.fields()) : Texts();
    names.push_back(field.name + (inner.empty() ? "" : "(" + absl::StrJoin(inner, ", ") + ")"));
  }
  return names;
}

std::string Sql(const proto::Expr& expr, const Schema& input) {
  return ToSql(*FromProto(expr, input), input);
}

// Nothing if the output is the input as it stands.
std::string Columns(const google::protobuf::RepeatedPtrField<proto::Expr>& values,
                    const Schema& input, const Schema& output) {
  Texts columns;
  bool unchanged = input.size() == output.size();
  for (int i = 0; i < values.size(); ++i) {
    const std::string value = Sql(values[i], input);
    const std::string& name = output[i].name;
    const bool same_name = value == name || value == "`" + name + "`";
    columns.push_back(same_name ? name : value + " AS " + name);
    unchanged = unchanged && same_name && input[i].name == name;
  }
  return unchanged ? "" : List("columns", columns);
}

std::string Length(int64_t milliseconds) {
  constexpr std::pair<int64_t, const char*> kUnits[] = {
      {86'400'000, "d"}, {3'600'000, "h"}, {60'000, "min"}, {1000, "s"}};
  for (const auto& [length, unit] : kUnits) {
    if (milliseconds % length == 0) return absl::StrCat(milliseconds / length, " ", unit);
  }
  return absl::StrCat(milliseconds, " ms");
}

std::string Window(const proto::Window& window, const Field& time) {
  Texts arguments = {time.name};
  if (window.kind() != proto::Window::TUMBLE) arguments.push_back(Length(window.step_ms()));
  arguments.push_back(Length(window.size_ms()));
  if (window.offset_ms() != 0) arguments.push_back("offset " + Length(window.offset_ms()));
  return absl::StrCat(" window=", proto::Window::Kind_Name(window.kind()), "(",
                      absl::StrJoin(arguments, ", "), ")");
}

std::string Describe(const proto::Aggregation& aggregation) {
  const Schema input = FromProto(aggregation.input());
  Texts calls;
  for (const proto::AggregateCall& call : aggregation.calls()) {
    const std::string arguments = absl::StrJoin(NamesOf(call.arguments(), input), ", ");
    calls.push_back(absl::StrCat(call.function(), "(", call.distinct() ? "DISTINCT " : "",
                                 arguments.empty() ? "*" : arguments, ")"));
  }
  return List("keys", NamesOf(aggregation.keys(), input)) + List("calls", calls) +
         (aggregation.has_window() ? Window(aggregation.window(), input[aggregation.time_column()])
                                   : "");
}

std::string Describe(const proto::Scan& scan, const Schema& output) {
  const Schema read = FromProto(scan.read());
  std::string text =
      scan.table().name() + List("read", NestedNames(read)) + Columns(scan.columns(), read, output);
  if (scan.has_watermark()) text += List("watermark", {Sql(scan.watermark().expression(), output)});
  return text;
}

std::string Describe(const proto::Node& node, const Schema& input) {
  const Schema output = FromProto(node.output());
  switch (node.operator_case()) {
    case proto::Node::kScan:
      return "Scan " + Describe(node.scan(), output);
    case proto::Node::kCalc:
      return "Calc" +
             (node.calc().has_filter() ? List("filter", {Sql(node.calc().filter(), input)}) : "") +
             Columns(node.calc().columns(), input, output);
    case proto::Node::kWindowAssign:
      return "WindowAssign" +
             Window(node.window_assign().window(), input[node.window_assign().time_column()]);
    case proto::Node::kPartialAggregate:
      return "PartialAggregate";
    case proto::Node::kFinalAggregate:
      return "FinalAggregate" + Describe(node.final_aggregate().aggregation());
    case proto::Node::kSink:
      return "Sink " + node.sink().table().name();
    case proto::Node::kCollect: {
      Texts columns;
      for (const Field& column : output)
        columns.push_back(column.name + " " + column.type.ToString());
      return "Collect" + List("columns", columns);
    }
    default:
      return "Union";
  }
}

class Printer {
 public:
  explicit Printer(const proto::Plan& plan)
      : plan_(plan), consumers_(plan.nodes_size()), labels_(plan.nodes_size()) {}

  std::string Run() {
    for (const proto::Node& node : plan_.nodes()) {
      for (const proto::Input& input : node.inputs()) ++consumers_[input.node()];
    }
    for (uint32_t id = 0; id < consumers_.size(); ++id) {
      if (consumers_[id] == 0) Print(id, 0);
    }
    return std::move(text_);
  }

 private:
  const proto::Node& NodeAt(uint32_t id) const { return plan_.nodes(static_cast<int>(id)); }
  Schema OutputOf(const proto::Input& input) const {
    return FromProto(NodeAt(input.node()).output());
  }

  void Line(size_t depth, const std::string& line) {
    text_.append(2 * depth, ' ').append(line).push_back('\n');
  }

  std::string Headline(uint32_t id) {
    const proto::Node& node = NodeAt(id);
    std::string line = Describe(node, node.inputs().empty() ? Schema() : OutputOf(node.inputs(0)));
    if (node.updates()) line += " changes=updating";
    if (node.parallelism() != 0) absl::StrAppend(&line, " parallelism=", node.parallelism());
    if (consumers_[id] < 2) return line;
    labels_[id] = ++last_label_;
    return absl::StrCat("#", labels_[id], " ", line);
  }

  void Print(uint32_t id, size_t depth) {
    if (labels_[id] != 0) {
      Line(depth, absl::StrCat("#", labels_[id], " again"));
      return;
    }
    Line(depth, Headline(id));
    for (const proto::Input& input : NodeAt(id).inputs()) {
      const bool forward = input.distribution() == proto::Input::FORWARD;
      if (!forward) {
        Line(depth + 1, input.distribution() == proto::Input::HASH
                            ? "Exchange" + List("hash", NamesOf(input.keys(), OutputOf(input)))
                            : "Exchange rebalance");
      }
      Print(input.node(), depth + (forward ? 1 : 2));
    }
  }

  const proto::Plan& plan_;
  std::vector<int> consumers_;
  std::vector<int> labels_;  // Of the shared nodes that are printed already.
  int last_label_ = 0;
  std::string text_;
};

}  // namespace

std::string Explain(const proto::Plan& plan) { return Printer(plan).Run(); }

}  // namespace weir
