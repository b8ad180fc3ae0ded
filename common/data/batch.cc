#include "common/data/batch.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace weir {
namespace {

size_t ByteSizeOf(const Column& column) {
  size_t bytes = column.nulls().size();
  if (column.layout() == Layout::kList) bytes += column.size() * sizeof(ListRef);
  if (column.type().IsNested()) {
    for (const ColumnPtr& field : column.fields()) bytes += ByteSizeOf(*field);
    return bytes;
  }
  if (column.layout() == Layout::kString) {
    for (const StringRef& text : column.Values<StringRef>()) {
      bytes += text.size() > StringRef::kMaxInline ? text.size() : 0;
    }
  }
  return bytes + VisitLayout(column.layout(), [&]<typename T>(std::type_identity<T>) {
           return column.size() * sizeof(T);
         });
}

}  // namespace

std::string_view ToString(ChangeKind kind) {
  static constexpr std::array<std::string_view, 4> kNames = {"+I", "-U", "+U", "-D"};
  return kNames[static_cast<size_t>(kind)];
}

Batch Take(const Batch& batch, std::span<const RowIndex> rows) {
  Batch taken{.size = rows.size()};
  taken.columns.reserve(batch.columns.size());
  for (const ColumnPtr& column : batch.columns) taken.columns.push_back(Take(*column, rows));
  if (!batch.kinds.empty()) {
    taken.kinds.reserve(rows.size());
    for (const RowIndex row : rows) taken.kinds.push_back(batch.kinds[row]);
  }
  return taken;
}

Batch Slice(const Batch& batch, size_t begin, size_t end) {
  if (begin == 0 && end == batch.size) return batch;
  std::vector<RowIndex> rows(end - begin);
  std::iota(rows.begin(), rows.end(), static_cast<RowIndex>(begin));
  return Take(batch, rows);
}

Batch Concatenate(std::span<const Batch> batches) {
  Batch whole;
  std::vector<ColumnPtr> parts(batches.size());
  for (size_t i = 0; i < batches.front().columns.size(); ++i) {
    std::ranges::transform(batches, parts.begin(), [&](auto& part) { return part.columns[i]; });
    whole.columns.push_back(Concatenate(parts));
  }
  for (const Batch& part : batches) {
    if (!part.kinds.empty()) {
      whole.kinds.resize(whole.size);
      whole.kinds.insert(whole.kinds.end(), part.kinds.begin(), part.kinds.end());
    }
    whole.size += part.size;
  }
  if (!whole.kinds.empty()) whole.kinds.resize(whole.size);
  return whole;
}

size_t ByteSizeOf(const Batch& batch) {
  size_t bytes = batch.kinds.size();
  for (const ColumnPtr& column : batch.columns) bytes += ByteSizeOf(*column);
  return bytes;
}

}  // namespace weir
