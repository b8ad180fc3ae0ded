#pragma once

#include <string>
#include <vector>

#include "taskmanager/operators/aggregate/aggregation.h"
#include "taskmanager/operators/aggregate/partial.h"

namespace weir {

// Collects the partials that the spread phase makes of one batch.
class SpreadOutput {
 public:
  // `aggregation` must outlive it.
  explicit SpreadOutput(const Aggregation& aggregation) : aggregation_(aggregation) {}

  size_t size() const { return rows_.size(); }
  bool full() const { return size() >= kBatchRows || packed_.bytes() >= kMostBytes; }

  // For the keys of a row of the input. The values of spread calls give way to `counts`, which are
  // by call, or empty.
  void Add(RowIndex row, Partial partial, std::span<const int64_t> counts) {
    std::string_view values = std::exchange(partial.values, {});
    bytes_.clear();
    partial.Pack(bytes_);
    while (!values.empty()) {
      const auto value = Partial::Value::Unpack(values);
      if (!aggregation_.calls[value.call].spread) value.Pack(bytes_);
    }
    for (uint32_t call = 0; call < counts.size(); ++call) {
      if (counts[call] != 0) Partial::Value{call, {}, counts[call]}.Pack(bytes_);
    }
    rows_.push_back(row);
    packed_.Add(bytes_);
  }

  // The keys without their bucket, and the partials, which it then forgets.
  Batch Take(const Batch& input) {
    Batch batch{.size = size()};
    for (size_t i = 0; i + 1 < aggregation_.keys.size(); ++i) {
      batch.columns.push_back(weir::Take(*input.columns[i], rows_));
    }
    auto column = Column::Make(Type::Bytes(), size());
    for (size_t i = 0; i < size(); ++i) {
      column->MutableValues<StringRef>()[i] = column->Store(packed_[i]);
    }
    batch.columns.push_back(std::move(column));
    rows_.clear();
    packed_.Clear();
    return batch;
  }

 private:
  static constexpr size_t kMostBytes = 1 << 20;

  const Aggregation& aggregation_;
  std::vector<RowIndex> rows_;
  StringList packed_;
  std::string bytes_;
};

}  // namespace weir
