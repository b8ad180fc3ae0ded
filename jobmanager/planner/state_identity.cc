#include "jobmanager/planner/state_identity.h"

#include <absl/strings/str_cat.h>

#include <map>
#include <set>
#include <unordered_map>

#include "jobmanager/planner/meaning.h"

namespace weir::planner {
namespace {

class StateNamer {
 public:
  Job Run(const Job& job, const std::string& zone) {
    const std::vector<NodePtr> nodes = NodesOf(job);
    meanings_ = MeaningsOf(nodes, zone);
    FindSinks(nodes);
    return Rewrite(job,
                   [&](const Node& original, const NodePtr& node) { return Name(original, node); });
  }

 private:
  void FindSinks(const std::vector<NodePtr>& nodes) {
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      std::set<std::string>& sinks = sinks_[node->get()];
      if (const auto* insert = (*node)->As<Insert>()) sinks.insert(insert->table->spec.name);
      for (const NodePtr& input : (*node)->inputs)
        sinks_[input.get()].insert(sinks.begin(), sinks.end());
    }
  }

  // Operators that nothing else tells apart have interchangeable state: aggregations compute the
  // same, and any writer of a table can commit what another prepared.
  std::string Numbered(const std::string& id) {
    const int count = ++uses_[id];
    return count == 1 ? id : fmt::format("{}#{}", id, count);
  }

  StateName NameTable(const char* role, const Table& table) {
    return {
        Numbered(fmt::format("{}:{}:{}", role, table.connector(), Enclosed(table.spec.name, "`"))),
        fmt::format("{} {} ({})", role, table.spec.name, table.connector())};
  }

  // Its steps go from the one that survives the most edits to the one that says the most.
  StateName NameOperator(const char* kind, const Node& node) {
    constexpr size_t kTieBreakerLength = 12;
    const Meaning& meaning = meanings_.at(&node);
    const std::set<std::string>& sinks = sinks_.at(&node);
    std::string id = absl::StrCat(kind, ":", Digest(meaning.rows));
    for (const std::string& step : {meaning.filters, Term("SINKS", {sinks.begin(), sinks.end()}),
                                    UnorderedTerm("COLUMNS", meaning.columns)}) {
      absl::StrAppend(&id, "/", Digest(step).substr(0, kTieBreakerLength));
    }
    return {Numbered(id), meaning.description};
  }

  StateName NameAggregate(const Node& node, Aggregate& aggregate) {
    for (size_t i = 0; i < aggregate.calls.size(); ++i) {
      aggregate.calls[i].state_part = meanings_.at(&node).columns[aggregate.keys.size() + i];
    }
    return NameOperator("aggregate", node);
  }

  StateName NameStoredRows(const char* kind, const Node& node) {
    StateName state = NameOperator(kind, node);
    for (const NodePtr& input : node.inputs) {
      const Texts& columns = meanings_.at(input.get()).columns;
      state.columns.insert(state.columns.end(), columns.begin(), columns.end());
    }
    return state;
  }

  NodePtr Name(const Node& original, const NodePtr& node) {
    Operator op = node->op;
    StateName state = std::visit(
        Overloaded{[&](Scan& scan) { return NameTable("source", *scan.table); },
                   [&](Insert& insert) { return NameTable("sink", *insert.table); },
                   [&](Aggregate& aggregate) { return NameAggregate(original, aggregate); },
                   [&](WindowAssign& assign) {
                     return assign.windowing.IsSession() ? NameStoredRows("sessions", original)
                                                         : StateName();
                   },
                   [&](Join&) { return NameStoredRows("join", original); },
                   [&](Over&) { return NameStoredRows("rank", original); },
                   [](auto&) { return StateName(); }},
        op);
    return state.id.empty() ? node
                            : MakeNode(std::move(op), node->inputs, node->span, std::move(state));
  }

  Meanings meanings_;
  std::unordered_map<const Node*, std::set<std::string>> sinks_;  // The tables that a node feeds.
  std::map<std::string, int> uses_;
};

}  // namespace

Job NameState(const Job& job, const std::string& zone) { return StateNamer().Run(job, zone); }

}  // namespace weir::planner
