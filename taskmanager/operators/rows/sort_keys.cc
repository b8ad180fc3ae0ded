#include "taskmanager/operators/rows/sort_keys.h"

#include <array>

namespace weir {
namespace {

constexpr char kNullFirst = 0;
constexpr char kValue = 1;
constexpr char kNullLast = 2;

}  // namespace

void SortKeys::Encode(const Batch& batch) {
  if (keys_.size() < batch.size) keys_.resize(batch.size);
  for (size_t row = 0; row < batch.size; ++row) keys_[row].clear();
  for (const proto::SortKey& part : order_) {
    const Column& column = *batch.columns[part.column()];
    values_.Encode(batch, std::array{part.column()});
    for (size_t row = 0; row < batch.size; ++row) {
      std::string& key = keys_[row];
      if (column.IsNull(row)) {
        key += part.nulls_first() ? kNullFirst : kNullLast;
        continue;
      }
      key += kValue;
      const size_t start = key.size();
      key += values_[row];
      if (!part.descending()) continue;
      for (char& byte : std::span(key).subspan(start)) byte = static_cast<char>(~byte);
    }
  }
}

}  // namespace weir
