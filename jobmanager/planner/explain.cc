#include "jobmanager/planner/explain.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <vector>

#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"
#include "jobmanager/planner/binder/names.h"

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
  bool unchanged = std::ssize(input) == values.size();
  for (int i = 0; i < values.size(); ++i) {
    const std::string value = Sql(values[i], input);
    const std::string& name = output[i].name;
    const bool same_name = value == name || value == "`" + name + "`";
    columns.push_back(same_name ? name : value + " AS " + name);
    unchanged = unchanged && same_name && input[i].name == name;
  }
  return unchanged ? "" : List("columns", columns);
}

std::string Length(int64_t milliseconds, int64_t months = 0) {
  if (months != 0) return absl::StrCat(months, " mo");
  if (milliseconds == 0) return "0 s";
  constexpr std::pair<int64_t, const char*> kUnits[] = {
      {86'400'000, "d"}, {3'600'000, "h"}, {60'000, "min"}, {1000, "s"}};
  for (const auto& [length, unit] : kUnits) {
    if (milliseconds % length == 0) return absl::StrCat(milliseconds / length, " ", unit);
  }
  return absl::StrCat(milliseconds, " ms");
}

std::string Window(const proto::Window& window, const Field& time) {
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

std::string Describe(const proto::Firing& firing) {
  Texts parts;
  if (firing.has_early_delay_ms()) parts.push_back("early " + Length(firing.early_delay_ms()));
  if (firing.has_late_delay_ms()) parts.push_back("late " + Length(firing.late_delay_ms()));
  if (firing.allowed_lateness_ms() != 0)
    parts.push_back("lateness " + Length(firing.allowed_lateness_ms()));
  return List("firing", parts);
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
                                   : "") +
         (aggregation.has_firing() ? Describe(aggregation.firing()) : "");
}

std::string Describe(const proto::WindowAssign& assign, const Schema& input) {
  const bool sessions = assign.window().kind() == proto::Window::SESSION;
  return Window(assign.window(), input[assign.time_column()]) +
         (sessions ? List("partition", NamesOf(assign.partition_keys(), input)) : "");
}

std::string Describe(const proto::Expand& expand, const Schema& input) {
  std::string text;
  for (const proto::Expand::Projection& projection : expand.projections()) {
    Texts values;
    for (const proto::Expr& value : projection.columns())
      values.push_back(value.has_null() ? "NULL" : Sql(value, input));
    absl::StrAppend(&text, " [", absl::StrJoin(values, ", "), "]");
  }
  return text;
}

std::string Describe(const proto::WindowRank& rank, const Schema& input) {
  Texts order;
  for (const proto::SortKey& key : rank.order()) {
    order.push_back(input[key.column()].name + (key.descending() ? " DESC" : ""));
    if (key.nulls_first() == key.descending())
      order.back() += key.nulls_first() ? " NULLS FIRST" : " NULLS LAST";
  }
  if (rank.last_wins_ties()) order.emplace_back("arrival DESC");
  return absl::StrCat(proto::WindowRank::Function_Name(rank.function()), "=", rank.first_rank(),
                      "..", rank.last_rank(),
                      List("partition", NamesOf(rank.partition_keys(), input)),
                      List("order", order), " end=", input[rank.window_end()].name);
}

std::string Describe(const proto::WindowJoin& join, const Schema& left, const Schema& right) {
  Schema both;
  for (const Field& column : left) both.push_back({"l." + column.name, column.type});
  for (const Field& column : right) both.push_back({"r." + column.name, column.type});
  const auto equality = [&](uint32_t one, uint32_t other, bool null_safe) {
    return both[one].name + (null_safe ? " IS NOT DISTINCT FROM " : " = ") +
           both[left.size() + other].name;
  };
  Texts keys;
  for (const proto::WindowJoin::Key& key : join.keys())
    keys.push_back(equality(key.left(), key.right(), key.null_safe()));
  keys.push_back(equality(join.left_window_end(), join.right_window_end(), false));
  return proto::WindowJoin::Kind_Name(join.kind()) + List("keys", keys) +
         (join.has_condition() ? List("condition", {Sql(join.condition(), both)}) : "");
}

std::string Describe(const proto::Scan& scan, const Schema& output) {
  const Schema read = FromProto(scan.read());
  std::string text =
      scan.table().name() + List("read", NestedNames(read)) + Columns(scan.columns(), read, output);
  if (scan.has_watermark()) text += List("watermark", {Sql(scan.watermark().expression(), output)});
  if (scan.watermark().as_column()) text += " as $watermark";
  if (scan.watermark().has_idle_timeout_ms())
    text += " idle=" + Length(scan.watermark().idle_timeout_ms());
  return text;
}

// `input` and `last_input` are its first and its last.
std::string Describe(const proto::Node& node, const Schema& input, const Schema& last_input) {
  const Schema output = FromProto(node.output());
  switch (node.operator_case()) {
    case proto::Node::kScan:
      return "Scan " + Describe(node.scan(), output);
    case proto::Node::kCalc:
      return "Calc" +
             (node.calc().has_filter() ? List("filter", {Sql(node.calc().filter(), input)}) : "") +
             Columns(node.calc().columns(), input, output);
    case proto::Node::kWindowAssign:
      return "WindowAssign" + Describe(node.window_assign(), input);
    case proto::Node::kExpand:
      return "Expand" + Describe(node.expand(), input);
    case proto::Node::kWindowRank:
      return "WindowRank " + Describe(node.window_rank(), input);
    case proto::Node::kWindowJoin:
      return "WindowJoin " + Describe(node.window_join(), input, last_input);
    case proto::Node::kSessionAggregate:
      return "SessionAggregate" + Describe(node.session_aggregate().aggregation()) +
             List("partition", NamesOf(node.session_aggregate().partition_keys(), input));
    case proto::Node::kSpreadDistinct:
      return "SpreadDistinct";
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
    // The sink of late rows comes last, so that the query reads as it does without one.
    for (const bool auxiliary : {false, true}) {
      for (uint32_t id = 0; id < consumers_.size(); ++id) {
        if (consumers_[id] == 0 && NodeAt(id).state().auxiliary() == auxiliary) Print(id, 0);
      }
    }
    return std::move(text_);
  }

 private:
  const proto::Node& NodeAt(uint32_t id) const { return plan_.nodes(static_cast<int>(id)); }
  // Both sides of a join may have a column of one name.
  Schema OutputOf(const proto::Input& input) const {
    if (input.late_rows()) return {{"line", Type::String()}};
    Schema columns = FromProto(NodeAt(input.node()).output());
    const std::vector<std::string> names = planner::UniqueNames(columns);
    for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
    return columns;
  }

  void Line(size_t depth, const std::string& line) {
    text_.append(2 * depth, ' ').append(line).push_back('\n');
  }

  std::string Headline(uint32_t id) {
    const proto::Node& node = NodeAt(id);
    std::string line = node.inputs().empty() ? Describe(node, {}, {})
                                             : Describe(node, OutputOf(node.inputs(0)),
                                                        OutputOf(*node.inputs().rbegin()));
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
      size_t level = depth + 1;
      if (input.distribution() != proto::Input::FORWARD) {
        Line(level++, input.distribution() == proto::Input::HASH
                          ? "Exchange" + List("hash", NamesOf(input.keys(), OutputOf(input)))
                          : "Exchange rebalance");
      }
      if (input.late_rows()) Line(level++, "LateRows");
      Print(input.node(), level);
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
