// How pruning names the parts of a row. ARRAY, MAP and MULTISET values have no parts.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "jobmanager/planner/logical/plan.h"

namespace weir::planner {

// A column of a node as it was bound, then the ROW fields to follow in it.
using Path = std::vector<uint32_t>;
using Paths = std::set<Path>;

// The columns of a pruned node. Sorted, and none lies within another.
using PathList = std::vector<Path>;

PathList Outermost(const Paths& paths);
// The position of the column that holds `path`.
uint32_t PositionOf(const Path& path, const PathList& layout);
// "bid.price".
std::string NameOf(const Path& path, std::span<const Field> fields);

// What expressions read.
void AddPaths(const ExprPtr& expr, Paths& paths);
Paths PathsIn(const Projection& columns);

// The same expression over a pruned node.
ExprPtr Onto(const Schema& schema, const PathList& layout, const ExprPtr& expr);

// What `columns` must put out for `needed`. A computed ROW stays whole, so that it is computed
// once.
PathList OutputOf(const Projection& columns, const Paths& needed);
Projection Keep(const Projection& columns, const PathList& layout);

// The part of `fields` that `columns` read, with its nesting. Moves `columns` onto it.
Schema NarrowFields(const Schema& fields, Projection& columns);

}  // namespace weir::planner
