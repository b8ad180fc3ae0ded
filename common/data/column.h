#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/base/error.h"
#include "common/data/string_ref.h"
#include "common/data/type.h"

namespace weir {

using RowIndex = uint32_t;

// One collection: a run of the rows of its column's fields.
struct ListRef {
  RowIndex begin = 0;
  RowIndex size = 0;

  RowIndex end() const { return begin + size; }
};

class Column;

// A finished column never changes, so batches and threads share it freely.
using ColumnPtr = std::shared_ptr<const Column>;

// The values of one column of a batch, in the C++ type of its layout.
// Invariants:
//  - The value under a NULL is zero, so a loop may read it.
//  - The fields of a NULL row are NULL, so a field is read without looking at its parent.
class Column {
 public:
  // `size` zeros, none of them NULL. Requires a type that is not nested.
  static std::shared_ptr<Column> Make(Type type, size_t size);
  // The caller marks the NULL rows. There is at least one field, or else `size` stands alone.
  static std::shared_ptr<Column> MakeRow(Type type, size_t size, std::vector<ColumnPtr> fields);
  // `fields` hold the elements of all `lists`, which may overlap or leave some out. The keys of a
  // map are distinct. The caller marks the NULL rows.
  static std::shared_ptr<Column> MakeList(Type type, std::span<const ListRef> lists,
                                          std::vector<ColumnPtr> fields);
  // Of any type.
  static ColumnPtr MakeNulls(const Type& type, size_t size);

  Column(Type type, size_t size, std::vector<ColumnPtr> fields);
  Column(const Column&) = delete;
  Column& operator=(const Column&) = delete;

  // It may differ from the plan's type for the column in ways that leave the values alone: in
  // nullability, field names and string length.
  const Type& type() const { return type_; }
  Layout layout() const { return layout_; }
  size_t size() const { return size_; }

  template <typename T>
  std::span<const T> Values() const {
    return {reinterpret_cast<const T*>(values_.data()), size_};
  }
  template <typename T>
  std::span<T> MutableValues() {
    return {reinterpret_cast<T*>(values_.data()), size_};
  }
  std::span<const ColumnPtr> fields() const { return fields_; }

  // One byte per row, 1 for NULL; or empty, if no row is NULL.
  std::span<const uint8_t> nulls() const { return nulls_; }
  std::span<uint8_t> MutableNulls() {
    nulls_.resize(size_);
    return nulls_;
  }
  bool IsNull(size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }
  // Requires that the row's value is still zero.
  void SetNull(size_t row) { MutableNulls()[row] = 1; }

  // Drops rows from the end, or adds zeros. Requires a type other than ROW.
  void Resize(size_t size);

  // Copies `text` into memory that the column owns, unless it fits inline.
  StringRef Store(std::string_view text);
  // Room for a string that the caller writes and then wraps in a StringRef.
  std::span<char> Allocate(size_t size);
  // Keeps memory alive that this column's strings point into.
  void Retain(std::shared_ptr<const void> buffer);
  void RetainBuffersOf(const Column& other);

 private:
  Type type_;
  Layout layout_;
  size_t size_;
  std::vector<std::byte> values_;
  std::vector<uint8_t> nulls_;
  std::vector<ColumnPtr> fields_;
  std::vector<std::shared_ptr<const void>> buffers_;
  std::span<char> unused_;  // The rest of the newest buffer that this column allocated.
  size_t allocated_ = 0;
};

// Calls `visit(std::type_identity<T>{})` with the C++ type of a layout other than kRow and kList.
template <typename Visitor>
decltype(auto) VisitLayout(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::kBool:
      return visit(std::type_identity<bool>{});
    case Layout::kInt64:
      return visit(std::type_identity<int64_t>{});
    case Layout::kInt128:
      return visit(std::type_identity<Int128>{});
    case Layout::kDouble:
      return visit(std::type_identity<double>{});
    case Layout::kString:
      return visit(std::type_identity<StringRef>{});
    case Layout::kRow:
    case Layout::kList:
      break;
  }
  FailCheck("the layout is not nested", __FILE__, __LINE__);
}

// These copy values, and share the memory of long strings with their input.
ColumnPtr Take(const Column& column, std::span<const RowIndex> rows);
ColumnPtr Concatenate(std::span<const ColumnPtr> columns);  // Requires at least one.

}  // namespace weir
