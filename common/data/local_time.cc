#include "common/data/local_time.h"

#include <algorithm>

namespace weir {
namespace {

template <typename Ticks>
std::shared_ptr<Column> ShiftInstants(const Column& instants, TimeZone& zone) {
  auto shifted = Column::Make(instants.type(), instants.size());
  const auto from = instants.Values<Ticks>();
  const auto to = shifted->MutableValues<Ticks>();
  for (size_t row = 0; row < from.size(); ++row) {
    if (!instants.IsNull(row)) to[row] = ToLocalTicks(from[row], zone);
  }
  return shifted;
}

std::shared_ptr<Column> ShiftValues(const Column& column, TimeZone& zone) {
  if (column.layout() == Layout::kInt64) return ShiftInstants<int64_t>(column, zone);
  if (column.layout() == Layout::kInt128) return ShiftInstants<Int128>(column, zone);
  std::vector<ColumnPtr> fields;
  for (const ColumnPtr& field : column.fields()) fields.push_back(OnWallClock(field, zone));
  return column.layout() == Layout::kRow
             ? Column::MakeRow(column.type(), column.size(), std::move(fields))
             : Column::MakeList(column.type(), column.Values<ListRef>(), std::move(fields));
}

}  // namespace

bool HoldsInstants(const Type& type) {
  return type.id() == TypeId::kTimestampLtz ||
         std::ranges::any_of(type.fields(), HoldsInstants, &Field::type);
}

ColumnPtr OnWallClock(const ColumnPtr& column, TimeZone& zone) {
  if (zone.IsUtc() || !HoldsInstants(column->type())) return column;
  const auto shifted = ShiftValues(*column, zone);
  if (!column->nulls().empty()) std::ranges::copy(column->nulls(), shifted->MutableNulls().begin());
  return shifted;
}

Batch OnWallClock(Batch batch, TimeZone& zone) {
  for (ColumnPtr& column : batch.columns) column = OnWallClock(column, zone);
  return batch;
}

}  // namespace weir
