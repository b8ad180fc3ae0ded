#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/batch.h"
#include "common/data/string_list.h"

namespace weir {

// Turns rows into byte strings that give the same values back, which keys do not promise. This is a
// stored format: each value is its size plus one, or 0 for NULL, and then its bytes. So a column
// can be dropped without knowing its type.
class RowPacker {
 public:
  // Replaces the rows of the last call.
  void Pack(const Batch& batch);

  std::string_view operator[](size_t row) const { return rows_[row]; }

 private:
  std::vector<std::string> rows_;
};

// The packed row that has column sources[i] of `row` as its column i.
std::string SelectColumns(std::string_view row, std::span<const size_t> sources);

// Collects packed rows until they make a batch.
class RowBuffer {
 public:
  explicit RowBuffer(Schema schema) : schema_(std::move(schema)) {}

  size_t size() const { return rows_.size(); }
  bool Fills(size_t batches) const {
    return size() >= batches * kBatchRows || rows_.bytes() >= batches * kBatchBytes;
  }
  bool full() const { return Fills(1); }

  void Add(std::string_view row) { rows_.Add(row); }

  // Both leave it empty.
  Batch Take() { return TakeFirst(size()); }
  Batch TakeFirst(size_t rows);

 private:
  static constexpr size_t kBatchBytes = 1 << 20;

  const Schema schema_;
  StringList rows_;
};

}  // namespace weir
