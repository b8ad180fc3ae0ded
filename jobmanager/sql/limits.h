#pragma once

#include <cstddef>

namespace weir::sql {

inline constexpr size_t kMaxScriptBytes = size_t{2} << 20;

// Of parentheses, subqueries and views, and of a chain of operators other than AND, OR and
// UNION ALL. Everything that walks a tree may recurse this deep.
inline constexpr int kMaxNesting = 256;

// Of ROW, ARRAY and MAP types. Each level is two levels of a plan's message, and Protocol Buffers
// prints only 64 as JSON.
inline constexpr int kMaxTypeNesting = 12;

// Of a table or a query, and the fields of a ROW with those nested in it.
inline constexpr size_t kMaxColumns = 4096;

}  // namespace weir::sql
