#include "jobmanager/planner/rules/column_paths.h"

#include <algorithm>

#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {
namespace {

bool Contains(const Path& outer, const Path& inner) {
  return outer.size() <= inner.size() && std::equal(outer.begin(), outer.end(), inner.begin());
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

ExprPtr Follow(ExprPtr row, std::span<const uint32_t> fields) {
  for (const uint32_t field : fields) row = FieldOf(std::move(row), field);
  return row;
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

}  // namespace

PathList Outermost(const Paths& paths) {
  PathList layout;
  for (const Path& path : paths) {
    if (layout.empty() || !Contains(layout.back(), path)) layout.push_back(path);
  }
  return layout;
}

uint32_t PositionOf(const Path& path, const PathList& layout) {
  return static_cast<uint32_t>(std::upper_bound(layout.begin(), layout.end(), path) -
                               layout.begin() - 1);
}

void AddPaths(const ExprPtr& expr, Paths& paths) {
  ReplaceParts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!IsReference(*part)) return nullptr;
    paths.insert(PathOf(*part));
    return part;
  });
}

std::string NameOf(const Path& path, std::span<const Field> fields) {
  std::string name;
  for (const uint32_t index : path) {
    name += (name.empty() ? "" : ".") + fields[index].name;
    fields = fields[index].type.fields();
  }
  return name;
}

ExprPtr Onto(const Schema& schema, const PathList& layout, const ExprPtr& expr) {
  return Relocate(expr, [&](const Path& path) {
    const uint32_t position = PositionOf(path, layout);
    return Follow(ColumnOf(schema, position), std::span(path).subspan(layout[position].size()));
  });
}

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

Schema NarrowFields(const Schema& fields, Projection& columns) {
  Schema read = Subset(fields, Outermost(PathsIn(columns)), 0);
  for (ExprPtr& value : columns.values) {
    value = Relocate(value, [&](const Path& path) { return LocateInSubset(path, fields, read); });
  }
  return read;
}

}  // namespace weir::planner
