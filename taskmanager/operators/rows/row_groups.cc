#include "taskmanager/operators/rows/row_groups.h"

#include <numeric>

namespace weir {

void RowGroups::Sort(const Batch& batch, std::span<const uint32_t> key_columns,
                     std::span<const EventTime> times) {
  keys_.Encode(batch, key_columns);
  numbers_.Clear();
  group_of_row_.resize(batch.size);
  for (size_t row = 0; row < batch.size; ++row) {
    const int64_t tag = times.empty() ? 0 : times[row].time_since_epoch().count();
    group_of_row_[row] = numbers_.Number(tag, keys_[row]);
  }

  // A counting sort. Each group's end moves back to its start as it is filled.
  starts_.assign(size() + 1, 0);
  for (const GroupIndex group : group_of_row_) ++starts_[group];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  rows_.resize(batch.size);
  for (RowIndex row = batch.size; row-- > 0;) rows_[--starts_[group_of_row_[row]]] = row;
}

void EncodeWholeRows(const Batch& batch, KeyEncoder& encoder) {
  std::vector<uint32_t> columns(batch.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  encoder.Encode(batch, columns);
}

}  // namespace weir
