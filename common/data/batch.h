#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/data/column.h"

namespace weir {

// Operators aim at this many rows in a batch, and accept any number.
inline constexpr size_t kBatchRows = 2048;

enum class ChangeKind : uint8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

inline bool IsRetraction(ChangeKind kind) {
  return kind == ChangeKind::kUpdateBefore || kind == ChangeKind::kDelete;
}

// "+I", "-U", "+U" or "-D".
std::string_view ToString(ChangeKind kind);

// Rows of a changelog, by column. A copy shares the columns.
struct Batch {
  size_t size = 0;  // Also when there is no column.
  std::vector<ColumnPtr> columns;
  std::vector<ChangeKind> kinds;  // One per row; or empty, if all are inserts.

  ChangeKind KindOf(size_t row) const { return kinds.empty() ? ChangeKind::kInsert : kinds[row]; }
};

Batch Take(const Batch& batch, std::span<const RowIndex> rows);
Batch Slice(const Batch& batch, size_t begin, size_t end);
Batch Concatenate(std::span<const Batch> batches);  // Requires at least one.

// The bytes that the rows would take if they shared nothing. Bounds queues and frames.
size_t ByteSizeOf(const Batch& batch);

}  // namespace weir
