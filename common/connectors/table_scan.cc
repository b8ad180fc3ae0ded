#include "common/connectors/table_scan.h"

#include <algorithm>

#include "common/data/event_time.h"
#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"
#include "proto/checkpoint.pb.h"

namespace weir {
namespace {

std::vector<ExprPtr> ColumnsOf(const proto::Scan& scan) {
  const Schema read = FromProto(scan.read());
  std::vector<ExprPtr> columns;
  for (const proto::Expr& column : scan.columns()) columns.push_back(FromProto(column, read));
  return columns;
}

// Nothing if the split has no row.
std::optional<EventTime> FirstWatermark(const Source& source, std::string_view split,
                                        ScanProgram& program) {
  const auto result = source.Open(split, program.read(), SystemClock())->Read(1);
  if (std::holds_alternative<SplitReader::End>(result)) return std::nullopt;
  const Batch* rows = std::get_if<Batch>(&result);
  if (rows == nullptr) return kNoWatermark;
  program.Run(*rows, source, split);
  // The row's own time bounds it, so that no expression can make the first row late.
  const EventTime implied = std::min(program.watermarks().front(), program.times().front());
  return implied == kNoWatermark ? implied : implied - Duration(1);
}

}  // namespace

proto::Table ToProto(const TableSpec& table) {
  proto::Table message;
  message.set_name(table.name);
  *message.mutable_columns() = ToProto(table.columns);
  message.mutable_options()->insert(table.options.begin(), table.options.end());
  return message;
}

TableSpec FromProto(const proto::Table& table) {
  return {
      table.name(), FromProto(table.columns()), {table.options().begin(), table.options().end()}};
}

ScanProgram::ScanProgram(const proto::Scan& scan, const EvaluationContext& context)
    : ScanProgram(scan, ColumnsOf(scan), context) {}

ScanProgram::ScanProgram(const proto::Scan& scan, const std::vector<ExprPtr>& columns,
                         const EvaluationContext& context)
    : read_(FromProto(scan.read())),
      columns_(read_, columns, nullptr, context),
      time_column_(scan.watermark().time_column()) {
  if (!scan.has_watermark()) return;
  Schema output;
  for (const ExprPtr& column : columns) output.push_back({ToSql(*column, read_), column->type});
  const ExprPtr watermark = FromProto(scan.watermark().expression(), output);
  if (time_column_ >= output.size() || !output[time_column_].type.IsTimestamp() ||
      !watermark->type.IsTimestamp()) {
    throw Invalid("the watermark of table '{}' is not a timestamp", scan.table().name());
  }
  time_sql_ = output[time_column_].name;
  watermark_.emplace(output, std::span(&watermark, 1), nullptr, context);
}

Batch ScanProgram::Run(const Batch& rows, const Source& source, std::string_view split) {
  try {
    Batch output = columns_.Run(rows);
    if (watermark_) FindWatermarks(output);
    return output;
  } catch (const Error& error) {
    throw error.In(source.Describe(split));
  }
}

void ScanProgram::FindWatermarks(const Batch& output) {
  const Column& times = *output.columns[time_column_];
  const auto nulls = times.nulls();
  if (const auto null = std::find(nulls.begin(), nulls.end(), 1); null != nulls.end()) {
    throw Invalid(
        "the event time {} is NULL in row {} from there; a table with a WATERMARK needs a time in "
        "every row",
        time_sql_, null - nulls.begin() + 1);
  }
  ReadEventTimes(times, times_);
  const ColumnPtr watermarks = watermark_->Run(output).columns.front();
  ReadEventTimes(*watermarks, watermarks_);
  for (size_t row = 0; row < watermarks->nulls().size(); ++row) {
    if (watermarks->IsNull(row)) watermarks_[row] = kNoWatermark;
  }
}

std::vector<std::string> PlanSplits(const proto::Scan& scan, uint32_t parallelism,
                                    const EvaluationContext& context) {
  const auto source = MakeSource(FromProto(scan.table()));
  ScanProgram program(scan, context);
  const bool look_ahead = program.HasWatermarks() && source->IsRepeatable() &&
                          std::ranges::all_of(ColumnsOf(scan), &Expr::deterministic);

  std::vector<std::pair<EventTime, std::string>> splits;
  for (std::string& split : source->ListSplits(parallelism)) {
    const auto watermark = look_ahead ? FirstWatermark(*source, split, program) : kNoWatermark;
    if (watermark) splits.emplace_back(*watermark, std::move(split));
  }
  // A lone split has none to wait for, and CURRENT_WATERMARK is NULL in its first row.
  if (splits.size() == 1 && scan.watermark().as_column()) splits.front().first = kNoWatermark;
  std::stable_sort(splits.begin(), splits.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });

  std::vector<std::string> items;
  for (const auto& [watermark, split] : splits) items.push_back(PackSplit(split, watermark));
  return items;
}

std::string PackSplit(const std::string& split, EventTime watermark) {
  proto::SplitState state;
  state.set_split(split);
  if (watermark != kNoWatermark) state.set_watermark_ms(watermark.time_since_epoch().count());
  return state.SerializeAsString();
}

}  // namespace weir
