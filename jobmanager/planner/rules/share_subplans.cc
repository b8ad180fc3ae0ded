#include <absl/strings/str_cat.h>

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
    std::visit(
        Overloaded{
            [&](const Calc& calc) { Add(calc.filter ? "filtered" : ""); }, [&](const Union&) {},
            [&](const Expand& expand) { Add(absl::StrCat(expand.projections.size())); },
            [&](const WindowAssign& assign) { AddWindows(assign.windowing); },
            [&](const Aggregate& aggregate) { AddAggregate(aggregate); },
            [&](const Join& join) { AddJoin(join); }, [&](const Over& over) { AddOver(over); },
            // A table has one Scan already, and each sink must take its rows.
            [&](const auto&) { AddAddress(&node); }},
        node.op);
    Operator op = node.op;
    ForEachExpression(op, [&](const ExprPtr& expr) {
      if (!expr->deterministic) AddAddress(&node);
      Add(ToProto(*expr).SerializeAsString());
    });
    ForEachColumn(op, [&](uint32_t column) { Add(absl::StrCat(column)); });
  }

  const std::string& text() const { return text_; }

 private:
  void Add(const std::string& part) { absl::StrAppend(&text_, part.size(), ":", part); }
  void AddAddress(const Node* node) { Add(fmt::format("{}", static_cast<const void*>(node))); }

  void AddWindows(const Windowing& windowing) {
    Add(absl::StrCat(windowing.partition_keys.size(), " ", windowing.window.SerializeAsString()));
  }

  void AddAggregate(const Aggregate& aggregate) {
    Add(absl::StrCat(aggregate.keys.size(), aggregate.start_key ? " with start" : ""));
    for (const Aggregate::Call& call : aggregate.calls) {
      Add(absl::StrCat(call.function, call.distinct ? " DISTINCT " : " ", call.arguments.size()));
    }
    if (aggregate.windowing) AddWindows(*aggregate.windowing);
  }

  void AddJoin(const Join& join) {
    Add(absl::StrCat(join.kind));
    for (const Join::Key& key : join.keys) {
      Add(absl::StrCat(key.left, key.null_safe ? "<=>" : "=", key.right));
    }
    Add(join.window_ends ? absl::StrCat(join.window_ends->left, " ", join.window_ends->right) : "");
  }

  void AddOver(const Over& over) {
    Add(absl::StrCat(over.function, " ", over.partition_keys.size(), " ", over.outputs_rank));
    for (const Over::SortKey& key : over.order) Add(absl::StrCat(key.descending, key.nulls_first));
    Add(over.kept ? absl::StrCat(over.kept->first, " ", over.kept->last) : "");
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
