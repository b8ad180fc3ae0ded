// Two passes: from the sinks back, each node learns what is needed of it; from the scans on, it is
// rebuilt to put out only that. A needed field of a ROW becomes a column of its own at the scan.
#include <algorithm>
#include <unordered_map>

#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/planner/rules/column_paths.h"
#include "jobmanager/planner/rules/rules.h"

namespace weir::planner {
namespace {

class Pruner {
 public:
  Job Run(const Job& job) {
    const std::vector<NodePtr> nodes = NodesOf(job);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) PassNeedsOn(**node);
    for (const NodePtr& node : nodes) Rebuild(*node);
    Job pruned;
    for (const NodePtr& sink : job) pruned.push_back(entries_.at(sink.get()).pruned);
    return pruned;
  }

 private:
  struct Entry {
    Paths needed;  // By all its consumers together.
    bool watermark_needed = false;
    PathList output;
    PathList input;  // What it reads of each input, or of both sides of a join side by side.
    NodePtr pruned;
  };

  void PassNeedsOn(const Node& node) {
    Entry& entry = entries_[&node];
    std::visit([&](const auto& op) { Plan(op, node, entry); }, node.op);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Entry& producer = entries_[node.inputs[i].get()];
      for (Path& path : ReadOf(node, entry, i)) producer.needed.insert(std::move(path));
      producer.watermark_needed |= entry.watermark_needed || WaitsForWatermarks(node);
    }
  }

  static PathList ReadOf(const Node& node, const Entry& entry, size_t input) {
    if (node.As<Join>() == nullptr) return entry.input;
    const uint32_t width = Width(node.input());
    const auto middle = std::ranges::lower_bound(entry.input, Path{width});
    if (input == 0) return {entry.input.begin(), middle};
    PathList right(middle, entry.input.end());
    for (Path& path : right) path[0] -= width;
    return right;
  }

  static uint32_t Width(const Node& node) { return static_cast<uint32_t>(node.schema.size()); }

  static void Plan(const Scan& scan, const Node& /*node*/, Entry& entry) {
    const auto as_column = static_cast<uint32_t>(scan.columns.values.size());
    const bool watermark_is_read = entry.needed.erase({as_column}) > 0;
    entry.watermark_needed |= watermark_is_read;
    if (scan.watermark && entry.watermark_needed) {
      entry.needed.insert({scan.watermark->time_column});
      AddPaths(scan.watermark->expression, entry.needed);
    }
    entry.output = OutputOf(scan.columns, entry.needed);
    if (watermark_is_read) entry.output.push_back({as_column});
  }

  static void Plan(const Calc& calc, const Node& /*node*/, Entry& entry) {
    entry.output = OutputOf(calc.columns, entry.needed);
    Paths reads = PathsIn(Keep(calc.columns, entry.output));
    if (calc.filter) AddPaths(calc.filter, reads);
    entry.input = Outermost(reads);
  }

  static void Plan(const Union& /*op*/, const Node& /*node*/, Entry& entry) {
    entry.input = entry.output = Outermost(entry.needed);
  }

  static void Plan(const Expand& expand, const Node& node, Entry& entry) {
    for (uint32_t i = 0; i < Width(node); ++i) {
      if (Needs(entry, i)) entry.output.push_back({i});
    }
    Paths reads;
    for (const Projection& columns : expand.projections) {
      reads.merge(PathsIn(Keep(columns, entry.output)));
    }
    entry.input = Outermost(reads);
  }

  static Paths ColumnsReadBy(Operator op) {
    Paths reads;
    ForEachColumn(op, [&](uint32_t column) { reads.insert({column}); });
    return reads;
  }

  // For an operator that puts out what it reads, and then columns of its own.
  static void PassThrough(const Node& node, Entry& entry) {
    Paths reads = ColumnsReadBy(node.op);
    reads.insert(entry.needed.begin(), entry.needed.lower_bound({Width(node.input())}));
    entry.input = entry.output = Outermost(reads);
  }

  static void Plan(const WindowAssign& /*op*/, const Node& node, Entry& entry) {
    PassThrough(node, entry);
    for (uint32_t i = Width(node.input()); i < Width(node); ++i) entry.output.push_back({i});
  }

  static void Plan(const Over& /*op*/, const Node& node, Entry& entry) {
    PassThrough(node, entry);
    const uint32_t rank = Width(node.input());
    if (Needs(entry, rank)) entry.output.push_back({rank});
  }

  static void Plan(const Join& join, const Node& node, Entry& entry) {
    const uint32_t width = Width(node.input());
    Paths reads = entry.needed;
    const auto read = [&](const Join::Key& key) {
      reads.insert({Path{key.left}, Path{width + key.right}});
    };
    std::ranges::for_each(join.keys, read);
    if (join.window_ends) read(*join.window_ends);
    if (join.condition) AddPaths(join.condition, reads);
    entry.input = Outermost(reads);
    entry.output = join.PutsOutRight() ? entry.input : ReadOf(node, entry, 0);
  }

  static void Plan(const Aggregate& aggregate, const Node& node, Entry& entry) {
    const size_t keys = aggregate.keys.size();
    for (uint32_t i = 0; i < Width(node); ++i) {
      const bool is_call = i >= keys && i < keys + aggregate.calls.size();
      if (!is_call || Needs(entry, i)) entry.output.push_back({i});
    }
    Aggregate needed = aggregate;
    DropUnneededCalls(needed, entry);
    Paths reads = ColumnsReadBy(needed);
    const uint32_t width = Width(node.input());
    if (needed.IsSpread()) reads.insert({width - 1});
    for (uint32_t i = 0; aggregate.keeps_late_rows && i < width; ++i) reads.insert({i});
    entry.input = Outermost(reads);
    entry.watermark_needed = false;
  }

  // A sink takes every column.
  template <typename Sink>
  static void Plan(const Sink& /*op*/, const Node& node, Entry& entry) {
    for (uint32_t i = 0; i < node.schema.size(); ++i) entry.input.push_back({i});
  }

  static bool Needs(const Entry& entry, uint32_t column) {
    return entry.needed.lower_bound({column}) != entry.needed.lower_bound({column + 1});
  }

  void Rebuild(const Node& node) {
    Entry& entry = entries_.at(&node);
    std::vector<NodePtr> inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      inputs.push_back(Narrow(*node.inputs[i], ReadOf(node, entry, i)));
    }
    Operator op = node.op;
    std::visit(
        Overloaded{
            [&](Scan& scan) { Prune(scan, entry); },
            [&](Calc& calc) { calc.columns = Keep(calc.columns, entry.output); },
            [&](Expand& expand) {
              for (Projection& columns : expand.projections) columns = Keep(columns, entry.output);
            },
            [&](Aggregate& aggregate) { DropUnneededCalls(aggregate, entry); },
            [&](Join& join) { MoveKeys(join, ReadOf(node, entry, 0), ReadOf(node, entry, 1)); },
            [&](Over& over) { over.outputs_rank = entry.output.size() > entry.input.size(); },
            [](auto&) {}},
        op);
    if (!inputs.empty()) {
      const Schema read = JoinedSchema(inputs);
      ForEachExpression(op, [&](ExprPtr& expr) { expr = Onto(read, entry.input, expr); });
      ForEachColumn(op, [&](uint32_t& column) { column = PositionOf({column}, entry.input); });
    }
    entry.pruned = MakeNode(std::move(op), std::move(inputs), node.span, StateOf(node, entry));
  }

  static StateName StateOf(const Node& node, const Entry& entry) {
    StateName state = node.state;
    if (state.columns.empty()) return state;
    Schema meanings = JoinedSchema(node.inputs);
    for (size_t i = 0; i < meanings.size(); ++i) meanings[i].name = state.columns[i];
    state.columns.clear();
    for (const Path& path : entry.input) state.columns.push_back(NameOf(path, meanings));
    return state;
  }

  // Exactly `layout` of a pruned node, which puts out more if it has other consumers.
  NodePtr Narrow(const Node& node, const PathList& layout) const {
    const Entry& entry = entries_.at(&node);
    if (entry.output == layout) return entry.pruned;
    Projection columns = Keep(Projection::Of(node.schema), layout);
    for (ExprPtr& value : columns.values) value = Onto(entry.pruned->schema, entry.output, value);
    return MakeNode(Calc{std::move(columns)}, {entry.pruned}, node.span);
  }

  static void MoveKeys(Join& join, const PathList& left, const PathList& right) {
    const auto move = [&](Join::Key& key) {
      key.left = PositionOf({key.left}, left);
      key.right = PositionOf({key.right}, right);
    };
    std::ranges::for_each(join.keys, move);
    if (join.window_ends) move(*join.window_ends);
  }

  static void Prune(Scan& scan, const Entry& entry) {
    const PathList computed = OutputOf(scan.columns, entry.needed);
    scan.columns = Keep(scan.columns, computed);
    scan.read = NarrowFields(scan.read, scan.columns);
    if (!entry.watermark_needed) scan.watermark.reset();
    if (scan.watermark) {
      scan.watermark = {PositionOf({scan.watermark->time_column}, entry.output),
                        Onto(scan.columns.schema(), entry.output, scan.watermark->expression),
                        entry.output.size() > computed.size()};
    }
  }

  static void DropUnneededCalls(Aggregate& aggregate, const Entry& entry) {
    std::vector<Aggregate::Call> calls;
    for (size_t i = 0; i < aggregate.calls.size(); ++i) {
      if (!Needs(entry, static_cast<uint32_t>(aggregate.keys.size() + i))) continue;
      calls.push_back(std::move(aggregate.calls[i]));
    }
    aggregate.calls = std::move(calls);
  }

  std::unordered_map<const Node*, Entry> entries_;
};

}  // namespace

Job PruneColumns(const Job& job) { return Pruner().Run(job); }

}  // namespace weir::planner
