#include "taskmanager/operators/aggregate/aggregation.h"

#include <numeric>

#include "common/data/type_proto.h"

namespace weir {
namespace {

Aggregation::Feed FeedOf(const AggregateFunction& function, bool distinct, bool input_updates) {
  using Depends = AggregateFunction::Depends;
  using Feed = Aggregation::Feed;
  if (function.depends == Depends::kOnAllRows)
    return distinct ? Feed::kDistinctValues : Feed::kRows;
  if (!input_updates || function.depends == Depends::kOnOrder) return Feed::kRows;
  return function.depends == Depends::kOnLeastValue ? Feed::kLeastValue : Feed::kGreatestValue;
}

}  // namespace

Aggregation::Aggregation(const proto::Aggregation& plan)
    : keys(plan.keys().begin(), plan.keys().end()),
      input_updates(plan.input_updates()),
      time_column(plan.time_column()) {
  const Schema input = FromProto(plan.input());
  for (const uint32_t key : keys) key_types.push_back(input[key].type);
  for (const proto::AggregateCall& planned : plan.calls()) {
    Call call{.function = &FindAggregateFunction(planned.function()),
              .arguments = {planned.arguments().begin(), planned.arguments().end()},
              .distinct = planned.distinct(),
              .text = planned.text()};
    for (const uint32_t column : call.arguments) call.argument_types.push_back(input[column].type);
    call.feed = FeedOf(*call.function, planned.distinct(), input_updates);
    if (call.feed != Feed::kRows) value_calls.push_back(calls.size());
    calls.push_back(std::move(call));
  }
  if (plan.has_window()) windows = Windows::FromProto(plan.window());
}

Batch Aggregation::DecodeKeys(const StringList& encoded) const {
  Batch batch{.size = encoded.size()};
  std::vector<std::string_view> rest = encoded.Views();
  for (const Type& type : key_types) batch.columns.push_back(DecodeKeyColumn(type, rest));
  return batch;
}

void PartialBatch::Read(const Batch& batch) {
  std::vector<uint32_t> key_columns(batch.columns.size() - 1);
  std::iota(key_columns.begin(), key_columns.end(), 0);
  keys_.Encode(batch, key_columns);
  partials_ = batch.columns.back()->Values<StringRef>();
}

}  // namespace weir
