#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <unordered_map>

#include "common/expr/expr_proto.h"
#include "jobmanager/planner/rules/rules.h"

namespace weir::planner {
namespace {

// Spells a node so that two with the same key put out the same rows.
class Key {
 public:
  explicit Key(const Node& node) {
    Add(std::to_string(node.op.index()));
    Add(node.state.id);
    for (const NodePtr& input : node.inputs) AddAddress(input.get());
    std::visit(Overloaded{[&](const Calc& calc) { AddCalc(calc); }, [&](const Union&) {},
                          [&](const WindowAssign& assign) { AddWindows(assign.windowing); },
                          [&](const Aggregate& aggregate) { AddAggregate(aggregate); },
                          // A table has one Scan already, and each sink must take its rows.
                          [&](const auto&) { AddAddress(&node); }},
               node.op);
    Operator op = node.op;
    ForEachExpression(op, [&](const ExprPtr& expr) {
      if (!expr->deterministic) AddAddress(&node);
    });
  }

  const std::string& text() const { return text_; }

 private:
  void Add(const std::string& part) { absl::StrAppend(&text_, part.size(), ":", part); }
  void AddAddress(const Node* node) { Add(fmt::format("{}", static_cast<const void*>(node))); }

  void AddCalc(const Calc& calc) {
    Add(calc.filter ? ToProto(*calc.filter).SerializeAsString() : "");
    for (const ExprPtr& value : calc.columns.values) Add(ToProto(*value).SerializeAsString());
  }

  void AddWindows(const Windowing& windowing) {
    Add(absl::StrCat(windowing.time_column, " ", windowing.window.SerializeAsString()));
  }

  void AddAggregate(const Aggregate& aggregate) {
    Add(absl::StrJoin(aggregate.keys, ","));
    for (const Aggregate::Call& call : aggregate.calls) {
      Add(absl::StrCat(call.function, call.distinct ? " DISTINCT " : " ",
                       absl::StrJoin(call.arguments, ",")));
    }
    if (aggregate.windowing) AddWindows(*aggregate.windowing);
  }

  std::string text_;
};

}  // namespace

Job ShareSubplans(const Job& job) {
  std::unordered_map<std::string, NodePtr> known;
  return Rewrite(job, [&](const Node& /*original*/, const NodePtr& node) {
    return known.try_emplace(Key(*node).text(), node).first->second;
  });
}

}  // namespace weir::planner
