// Two passes: from the sinks back, each node learns what is needed of it; from the scans on, it is
// rebuilt to put out only that. A needed field of a ROW becomes a column of its own at the scan.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "jobmanager/planner/logical/expressions.h"
#include "jobmanager/planner/rules/rules.h"

namespace weir::planner {
namespace {

// A column of a node as it was bound, then the fields to follow in it.
using Path = std::vector<uint32_t>;
using Paths = std::set<Path>;

// The columns of a pruned node. Sorted, and none lies within another.
using PathList = std::vector<Path>;

bool Contains(const Path& outer, const Path& inner) {
  return outer.size() <= inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
}

PathList Outermost(const Paths& paths) {
  PathList layout;
  for (const Path& path : paths) {
    if (layout.empty() || !Contains(layout.back(), path)) layout.push_back(path);
  }
  return layout;
}

// The position of the column that holds `path`.
uint32_t PositionOf(const Path& path, const PathList& layout) {
  return static_cast<uint32_t>(std::upper_bound(layout.begin(), layout.end(), path) -
                               layout.begin() - 1);
}

Path PathOf(const Expr& reference) {
  Path path = reference.arguments.empty() ? Path() : PathOf(*reference.arguments[0]);
  path.push_back(reference.index);
  return path;
}

// Replaces each longest reference in `expr` with `locate` of its path.
ExprPtr Relocate(const ExprPtr& expr, const std::function<ExprPtr(const Path&)>& locate) {
  return ReplaceParts(expr, [&](const ExprPtr& part) {
    return IsReference(*part) ? locate(PathOf(*part)) : nullptr;
  });
}

void AddPaths(const ExprPtr& expr, Paths& paths) {
  ReplaceParts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!IsReference(*part)) return nullptr;
    paths.insert(PathOf(*part));
    return part;
  });
}

ExprPtr Follow(ExprPtr row, std::span<const uint32_t> fields) {
  for (const uint32_t field : fields) row = FieldOf(std::move(row), field);
  return row;
}

// "bid.price".
std::string NameOf(const Path& path, std::span<const Field> fields) {
  std::string name;
  for (const uint32_t index : path) {
    name += (name.empty() ? "" : ".") + fields[index].name;
    fields = fields[index].type.fields();
  }
  return name;
}

// The same expression over a pruned node.
ExprPtr Over(const Schema& schema, const PathList& layout, const ExprPtr& expr) {
  return Relocate(expr, [&](const Path& path) {
    const uint32_t position = PositionOf(path, layout);
    return Follow(ColumnOf(schema, position), std::span(path).subspan(layout[position].size()));
  });
}

// A computed ROW stays whole, so that it is computed once.
PathList OutputOf(const Projection& columns, const Paths& needed) {
  Paths paths;
  for (const Path& path : needed) {
    paths.insert(IsReference(*columns.values[path[0]]) ? path : Path{path[0]});
  }
  return Outermost(paths);
}

Projection Keep(const Projection& columns, const PathList& layout) {
  const Schema schema = columns.schema();
  Projection kept;
  for (const Path& path : layout) {
    kept.Add(NameOf(path, schema), Follow(columns.values[path[0]], std::span(path).subspan(1)));
  }
  return kept;
}

Paths PathsIn(const Projection& columns) {
  Paths paths;
  for (const ExprPtr& value : columns.values) AddPaths(value, paths);
  return paths;
}

// The part of `fields` that `paths` lead into, all of which share their first `depth` steps.
std::vector<Field> Subset(std::span<const Field> fields, std::span<const Path> paths,
                          size_t depth) {
  std::vector<Field> subset;
  while (!paths.empty()) {
    const uint32_t index = paths[0][depth];
    size_t count = 1;
    while (count < paths.size() && paths[count][depth] == index) ++count;
    Field field = fields[index];
    if (paths[0].size() > depth + 1) {
      field.type = Type::Row(Subset(field.type.fields(), paths.first(count), depth + 1))
                       .WithNullable(field.type.nullable());
    }
    subset.push_back(std::move(field));
    paths = paths.subspan(count);
  }
  return subset;
}

// What `path` in `all` is in a subset of it.
ExprPtr LocateInSubset(const Path& path, std::span<const Field> all,
                       std::span<const Field> subset) {
  ExprPtr value;
  for (const uint32_t step : path) {
    uint32_t index = 0;
    while (subset[index].name != all[step].name) ++index;
    value = value ? FieldOf(value, index) : ColumnRef(index, subset[index].type);
    all = all[step].type.fields();
    subset = subset[index].type.fields();
  }
  return value;
}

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
    PathList input;  // What it reads of each input.
    NodePtr pruned;
  };

  void PassNeedsOn(const Node& node) {
    Entry& entry = entries_[&node];
    std::visit([&](const auto& op) { Plan(op, node, entry); }, node.op);
    for (const NodePtr& input : node.inputs) {
      Entry& producer = entries_[input.get()];
      producer.needed.insert(entry.input.begin(), entry.input.end());
      producer.watermark_needed = producer.watermark_needed || entry.watermark_needed;
    }
  }

  static void Plan(const Scan& scan, const Node& /*node*/, Entry& entry) {
    if (scan.watermark && entry.watermark_needed) {
      entry.needed.insert({scan.watermark->time_column});
      AddPaths(scan.watermark->expression, entry.needed);
    }
    entry.output = OutputOf(scan.columns, entry.needed);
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

  static void Plan(const WindowAssign& assign, const Node& node, Entry& entry) {
    const auto width = static_cast<uint32_t>(node.input().schema.size());
    Paths reads(entry.needed.begin(), entry.needed.lower_bound({width}));
    reads.insert({assign.windowing.time_column});
    entry.input = entry.output = Outermost(reads);
    for (uint32_t i = width; i < node.schema.size(); ++i) entry.output.push_back({i});
  }

  static void Plan(const Aggregate& aggregate, const Node& node, Entry& entry) {
    Paths reads;
    for (const uint32_t key : aggregate.keys) reads.insert({key});
    if (aggregate.windowing) reads.insert({aggregate.windowing->time_column});
    const size_t keys = aggregate.keys.size();
    for (uint32_t i = 0; i < node.schema.size(); ++i) {
      if (i >= keys && i < keys + aggregate.calls.size()) {
        if (!Needs(entry, i)) continue;
        for (const uint32_t argument : aggregate.calls[i - keys].arguments)
          reads.insert({argument});
      }
      entry.output.push_back({i});
    }
    entry.input = Outermost(reads);
    entry.watermark_needed = aggregate.windowing.has_value();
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
    for (const NodePtr& input : node.inputs) inputs.push_back(Narrow(*input, entry.input));
    Operator op = node.op;
    std::visit(Overloaded{[&](Scan& scan) { Prune(scan, entry); },
                          [&](Calc& calc) { Prune(calc, entry, inputs[0]->schema); },
                          [&](WindowAssign& assign) { Move(assign.windowing.time_column, entry); },
                          [&](Aggregate& aggregate) { Prune(aggregate, entry); }, [](auto&) {}},
               op);
    entry.pruned = MakeNode(std::move(op), std::move(inputs), node.span, node.state);
  }

  // Exactly `layout` of a pruned node, which puts out more if it has other consumers.
  NodePtr Narrow(const Node& node, const PathList& layout) const {
    const Entry& entry = entries_.at(&node);
    if (entry.output == layout) return entry.pruned;
    Projection columns = Keep(Projection::Of(node.schema), layout);
    for (ExprPtr& value : columns.values) value = Over(entry.pruned->schema, entry.output, value);
    return MakeNode(Calc{std::move(columns)}, {entry.pruned}, node.span);
  }

  static void Move(uint32_t& column, const Entry& entry) {
    column = PositionOf({column}, entry.input);
  }

  static void Prune(Scan& scan, const Entry& entry) {
    scan.columns = Keep(scan.columns, entry.output);
    Schema read = Subset(scan.read, Outermost(PathsIn(scan.columns)), 0);
    for (ExprPtr& value : scan.columns.values) {
      value =
          Relocate(value, [&](const Path& path) { return LocateInSubset(path, scan.read, read); });
    }
    scan.read = std::move(read);
    if (!entry.watermark_needed) scan.watermark.reset();
    if (scan.watermark) {
      scan.watermark = {PositionOf({scan.watermark->time_column}, entry.output),
                        Over(scan.columns.schema(), entry.output, scan.watermark->expression)};
    }
  }

  static void Prune(Calc& calc, const Entry& entry, const Schema& input) {
    calc.columns = Keep(calc.columns, entry.output);
    for (ExprPtr& value : calc.columns.values) value = Over(input, entry.input, value);
    if (calc.filter) calc.filter = Over(input, entry.input, calc.filter);
  }

  static void Prune(Aggregate& aggregate, const Entry& entry) {
    std::vector<Aggregate::Call> calls;
    for (size_t i = 0; i < aggregate.calls.size(); ++i) {
      if (!Needs(entry, static_cast<uint32_t>(aggregate.keys.size() + i))) continue;
      calls.push_back(std::move(aggregate.calls[i]));
      for (uint32_t& argument : calls.back().arguments) Move(argument, entry);
    }
    aggregate.calls = std::move(calls);
    for (uint32_t& key : aggregate.keys) Move(key, entry);
    if (aggregate.windowing) Move(aggregate.windowing->time_column, entry);
  }

  std::unordered_map<const Node*, Entry> entries_;
};

}  // namespace

Job PruneColumns(const Job& job) { return Pruner().Run(job); }

}  // namespace weir::planner
