#include "common/data/column_builder.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/data/key_encoding.h"

namespace weir {

ColumnBuilder::ColumnBuilder(Type type) : type_(std::move(type)) {
  if (!type_.IsNested()) values_ = Column::Make(type_, 0);
  for (const Field& field : type_.fields()) fields_.emplace_back(field.type);
}

size_t ColumnBuilder::AddZero() {
  constexpr size_t kFirstRoom = 16;
  if (size_ == values_->size()) values_->Resize(std::max(2 * size_, kFirstRoom));
  return size_++;
}

void ColumnBuilder::AddNull() {
  null_rows_.push_back(size_);
  if (values_) {
    AddZero();
    return;
  }
  for (ColumnBuilder& field : fields_) {
    if (type_.id() == TypeId::kRow) {
      field.Truncate(size_);
      field.AddNull();
    } else {
      field.Truncate(lists_.empty() ? 0 : lists_.back().end());
    }
  }
  Close();
}

void ColumnBuilder::AddFrom(const Column& column, size_t row) {
  if (column.IsNull(row)) return AddNull();
  if (column.layout() == Layout::kString) return AddString(column.Values<StringRef>()[row].view());
  if (values_) {
    return VisitLayout(column.layout(),
                       [&]<typename T>(std::type_identity<T>) { Add(column.Values<T>()[row]); });
  }
  const ListRef parts = column.layout() == Layout::kRow ? ListRef{static_cast<RowIndex>(row), 1}
                                                        : column.Values<ListRef>()[row];
  for (size_t field = 0; field < fields_.size(); ++field) {
    for (RowIndex i = parts.begin; i < parts.end(); ++i) {
      fields_[field].AddFrom(*column.fields()[field], i);
    }
  }
  Close();
}

void ColumnBuilder::Close() {
  if (type_.id() != TypeId::kRow) {
    const RowIndex begin = lists_.empty() ? 0 : lists_.back().end();
    lists_.push_back({begin, static_cast<RowIndex>(fields_.front().size() - begin)});
  }
  ++size_;
}

void ColumnBuilder::Truncate(size_t size) {
  while (!null_rows_.empty() && null_rows_.back() >= size) null_rows_.pop_back();
  if (values_ && size < size_) values_->Resize(size);
  size_ = size;
  if (type_.layout() == Layout::kList) {
    lists_.resize(size);
    size = lists_.empty() ? 0 : lists_.back().end();
  }
  for (ColumnBuilder& field : fields_) field.Truncate(size);
}

ColumnPtr ColumnBuilder::Finish() {
  std::vector<ColumnPtr> fields;
  for (ColumnBuilder& field : fields_) fields.push_back(field.Finish());
  std::shared_ptr<Column> column;
  if (values_) {
    column = std::exchange(values_, Column::Make(type_, 0));
    column->Resize(size_);
  } else if (type_.id() == TypeId::kRow) {
    column = Column::MakeRow(type_, size_, std::move(fields));
  } else {
    if (type_.id() == TypeId::kMap) DropRepeatedKeys(lists_, fields);
    column = Column::MakeList(type_, lists_, std::move(fields));
  }
  for (const RowIndex row : null_rows_) {
    if (column->layout() == Layout::kList) column->MutableValues<ListRef>()[row] = {};
    column->SetNull(row);
  }
  size_ = 0;
  lists_.clear();
  null_rows_.clear();
  return column;
}

void DropRepeatedKeys(std::span<ListRef> lists, std::vector<ColumnPtr>& fields) {
  KeyEncoder keys;
  keys.Encode({fields[0]->size(), {fields[0]}}, std::array<uint32_t, 1>{0});
  std::vector<RowIndex> kept;
  absl::flat_hash_map<std::string_view, size_t> places;
  for (ListRef& list : lists) {
    const size_t begin = kept.size();
    places.clear();
    for (RowIndex i = list.begin; i < list.end(); ++i) {
      const auto [place, is_new] = places.try_emplace(keys[i], kept.size());
      (is_new ? kept.emplace_back() : kept[place->second]) = i;
    }
    const auto size = static_cast<RowIndex>(kept.size() - begin);
    list = {size == 0 ? 0 : static_cast<RowIndex>(begin), size};
  }
  for (ColumnPtr& field : fields) field = Take(*field, kept);
}

}  // namespace weir
