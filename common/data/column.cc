#include "common/data/column.h"

#include <algorithm>
#include <cstring>

namespace weir {
namespace {

constexpr size_t kFirstBufferBytes = 256;
constexpr size_t kLargestBufferBytes = 64 << 10;

size_t WidthOf(Layout layout) {
  if (layout == Layout::kRow) return 0;
  if (layout == Layout::kList) return sizeof(ListRef);
  return VisitLayout(layout, []<typename T>(std::type_identity<T>) { return sizeof(T); });
}

template <typename T>
void Gather(std::span<const T> from, std::span<const RowIndex> rows, std::span<T> to) {
  for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
}

void TakeNulls(const Column& from, std::span<const RowIndex> rows, Column& to) {
  const auto nulls = from.nulls();
  if (nulls.empty()) return;
  // Leaving out a mask without NULLs keeps later kernels on their fast paths.
  if (std::ranges::none_of(rows, [&](RowIndex row) { return nulls[row] != 0; })) return;
  Gather(nulls, rows, to.MutableNulls());
}

// Copies the elements too, so that a few lists do not keep many alive.
ColumnPtr TakeLists(const Column& column, std::span<const RowIndex> rows) {
  std::vector<ListRef> lists;
  std::vector<RowIndex> elements;
  lists.reserve(rows.size());
  for (const RowIndex row : rows) {
    const ListRef list = column.Values<ListRef>()[row];
    lists.push_back({list.size == 0 ? 0 : static_cast<RowIndex>(elements.size()), list.size});
    for (RowIndex i = list.begin; i < list.end(); ++i) elements.push_back(i);
  }
  std::vector<ColumnPtr> fields;
  for (const ColumnPtr& field : column.fields()) fields.push_back(Take(*field, elements));
  auto taken = Column::MakeList(column.type(), lists, std::move(fields));
  TakeNulls(column, rows, *taken);
  return taken;
}

}  // namespace

Column::Column(Type type, size_t size, std::vector<ColumnPtr> fields)
    : type_(std::move(type)),
      layout_(type_.layout()),
      size_(size),
      values_(size * WidthOf(layout_)),
      fields_(std::move(fields)) {
  WEIR_CHECK(fields_.size() == type_.fields().size());
}

std::shared_ptr<Column> Column::Make(Type type, size_t size) {
  return std::make_shared<Column>(std::move(type), size, std::vector<ColumnPtr>());
}

std::shared_ptr<Column> Column::MakeRow(Type type, size_t size, std::vector<ColumnPtr> fields) {
  return std::make_shared<Column>(std::move(type), size, std::move(fields));
}

std::shared_ptr<Column> Column::MakeList(Type type, std::span<const ListRef> lists,
                                         std::vector<ColumnPtr> fields) {
  auto column = std::make_shared<Column>(std::move(type), lists.size(), std::move(fields));
  std::ranges::copy(lists, column->MutableValues<ListRef>().begin());
  return column;
}

ColumnPtr Column::MakeNulls(const Type& type, size_t size) {
  std::vector<ColumnPtr> fields;
  const size_t field_size = type.layout() == Layout::kList ? 0 : size;
  for (const Field& field : type.fields()) fields.push_back(MakeNulls(field.type, field_size));
  auto column = std::make_shared<Column>(type, size, std::move(fields));
  column->nulls_.assign(size, 1);
  return column;
}

void Column::Resize(size_t size) {
  WEIR_CHECK(layout_ != Layout::kRow);
  size_ = size;
  values_.resize(size * WidthOf(layout_));
  if (!nulls_.empty()) nulls_.resize(size);
}

StringRef Column::Store(std::string_view text) {
  if (text.size() <= StringRef::kMaxInline) return StringRef(text);
  const std::span<char> room = Allocate(text.size());
  std::memcpy(room.data(), text.data(), text.size());
  return StringRef({room.data(), room.size()});
}

std::span<char> Column::Allocate(size_t size) {
  if (size > unused_.size()) {
    const size_t bytes =
        std::max(size, std::clamp(allocated_, kFirstBufferBytes, kLargestBufferBytes));
    std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(bytes);
    unused_ = {buffer.get(), bytes};
    allocated_ += bytes;
    buffers_.push_back(std::move(buffer));
  }
  const std::span<char> room = unused_.first(size);
  unused_ = unused_.subspan(size);
  return room;
}

void Column::Retain(std::shared_ptr<const void> buffer) {
  if (buffers_.empty() || buffers_.back() != buffer) buffers_.push_back(std::move(buffer));
}

void Column::RetainBuffersOf(const Column& other) {
  for (const auto& buffer : other.buffers_) Retain(buffer);
}

ColumnPtr Take(const Column& column, std::span<const RowIndex> rows) {
  if (column.layout() == Layout::kList) return TakeLists(column, rows);
  std::vector<ColumnPtr> fields;
  for (const ColumnPtr& field : column.fields()) fields.push_back(Take(*field, rows));
  auto taken = std::make_shared<Column>(column.type(), rows.size(), std::move(fields));
  if (column.layout() != Layout::kRow) {
    VisitLayout(column.layout(), [&]<typename T>(std::type_identity<T>) {
      Gather(column.Values<T>(), rows, taken->MutableValues<T>());
    });
  }
  TakeNulls(column, rows, *taken);
  taken->RetainBuffersOf(column);
  return taken;
}

ColumnPtr Concatenate(std::span<const ColumnPtr> columns) {
  const Column& first = *columns.front();
  if (columns.size() == 1) return columns.front();

  std::vector<ColumnPtr> fields;
  std::vector<ColumnPtr> parts(columns.size());
  for (size_t i = 0; i < first.fields().size(); ++i) {
    std::ranges::transform(columns, parts.begin(), [&](auto& part) { return part->fields()[i]; });
    fields.push_back(Concatenate(parts));
  }
  size_t size = 0;
  for (const ColumnPtr& part : columns) size += part->size();
  auto whole = std::make_shared<Column>(first.type(), size, std::move(fields));

  size_t offset = 0;
  RowIndex elements = 0;
  for (const ColumnPtr& part : columns) {
    WEIR_CHECK(part->layout() == first.layout());
    if (first.layout() == Layout::kList) {
      ListRef* shifted = whole->MutableValues<ListRef>().data() + offset;
      for (const ListRef& list : part->Values<ListRef>()) {
        *shifted++ = {list.size == 0 ? 0 : elements + list.begin, list.size};
      }
      elements += part->fields().front()->size();
    } else if (first.layout() != Layout::kRow) {
      VisitLayout(first.layout(), [&]<typename T>(std::type_identity<T>) {
        std::ranges::copy(part->Values<T>(), whole->MutableValues<T>().data() + offset);
      });
    }
    if (!part->nulls().empty()) {
      std::ranges::copy(part->nulls(), whole->MutableNulls().data() + offset);
    }
    whole->RetainBuffersOf(*part);
    offset += part->size();
  }
  return whole;
}

}  // namespace weir
