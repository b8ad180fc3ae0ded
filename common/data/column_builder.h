#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/data/column.h"

namespace weir {

// Builds a column of any type, a value at a time. A nested value is built from the inside: add to
// its fields, then Close it.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type);

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  ColumnBuilder& field(size_t index) { return fields_[index]; }

  // Takes the C++ type of the layout.
  template <typename T>
  void Add(T value) {
    const size_t row = AddZero();
    values_->MutableValues<T>()[row] = value;
  }
  void AddString(std::string_view text) { Add(values_->Store(text)); }
  // Drops what has been added to the fields and not closed.
  void AddNull();
  void AddFrom(const Column& column, size_t row);
  // Adds a zero, for the caller to overwrite in values(), and returns its row. Not for nested
  // types.
  size_t AddZero();
  Column& values() { return *values_; }

  // Makes one ROW or collection of what has been added to the fields since the last one.
  void Close();

  // Keeps the first `size` values.
  void Truncate(size_t size);

  // Leaves the builder empty. Drops the repeated keys of maps.
  ColumnPtr Finish();

 private:
  Type type_;
  size_t size_ = 0;
  std::shared_ptr<Column> values_;  // Unless nested. Has room beyond `size_`, all zeros.
  std::vector<ColumnBuilder> fields_;
  std::vector<ListRef> lists_;
  std::vector<RowIndex> null_rows_;
};

// Prepares the parts of a MAP or MULTISET for Column::MakeList: a key that a list repeats keeps its
// first place and its last value.
void DropRepeatedKeys(std::span<ListRef> lists, std::vector<ColumnPtr>& fields);

}  // namespace weir
