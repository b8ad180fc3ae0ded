#include "taskmanager/operators/aggregate/aggregation.h"

#include <algorithm>

#include "common/aggregates/arrivals.h"
#include "common/data/key_encoding.h"
#include "common/data/type_proto.h"
#include "proto/plan.pb.h"

namespace weir {
namespace {

using Feed = Aggregation::Feed;

// Longer than any job runs, and far from overflow when added to a time.
Duration Bounded(int64_t millis) {
  return std::clamp<Duration>(Duration(millis), Duration(0), std::chrono::years(10'000));
}

Aggregation::Firing FiringOf(const proto::Firing& plan) {
  Aggregation::Firing firing{.allowed_lateness = Bounded(plan.allowed_lateness_ms())};
  if (plan.has_early_delay_ms()) firing.early_delay = Bounded(plan.early_delay_ms());
  if (plan.has_late_delay_ms()) firing.late_delay = Bounded(plan.late_delay_ms());
  return firing;
}

// Only where a value's presence is all that counts, and its group lasts.
void ShareValues(const proto::Aggregation& plan, std::vector<Aggregation::Call>& calls) {
  if (plan.has_window() || plan.input_updates()) return;
  for (uint32_t i = 0; i < calls.size(); ++i) {
    const proto::AggregateCall& planned = plan.calls(static_cast<int>(i));
    const uint32_t earlier = planned.has_same_values_as() ? planned.same_values_as() : i;
    if (earlier >= i || i - earlier >= 64 || calls[earlier].sharers == 0) continue;
    calls[earlier].sharers |= uint64_t{1} << (i - earlier);
    calls[i].sharers = 0;
  }
}

}  // namespace

Feed Aggregation::FeedOf(const AggregateFunction& function, bool distinct, bool input_updates) {
  using Depends = AggregateFunction::Depends;
  if (function.depends == Depends::kOnAllRows)
    return distinct ? Feed::kDistinctValues : Feed::kRows;
  if (function.depends == Depends::kOnAllValues) return Feed::kAllValues;
  if (!input_updates && !(distinct && function.ordered)) return Feed::kRows;
  return function.depends == Depends::kOnLeastValue ? Feed::kLeastValue : Feed::kGreatestValue;
}

Batch Aggregation::Call::ColumnsOf(const Batch& input) const {
  Batch batch{.size = input.size, .kinds = input.kinds};
  if (function->ordered) batch.columns.push_back(NumberArrivals(input.size));
  for (const uint32_t column : arguments) batch.columns.push_back(input.columns[column]);
  return batch;
}

Aggregation::Aggregation(const proto::Aggregation& plan)
    : keys(plan.keys().begin(), plan.keys().end()),
      input_updates(plan.input_updates()),
      time_base(plan.window().time_base()),
      time_column(plan.time_column()) {
  const Schema input = FromProto(plan.input());
  for (const uint32_t key : keys) key_types.push_back(input[key].type);
  for (const proto::AggregateCall& planned : plan.calls()) {
    Call call{.function = &FindAggregateFunction(planned.function()),
              .arguments = {planned.arguments().begin(), planned.arguments().end()},
              .distinct = planned.distinct(),
              .spread = planned.spread(),
              .text = planned.text()};
    for (const uint32_t column : call.arguments) call.argument_types.push_back(input[column].type);
    call.feed = call.spread ? Feed::kCounts : FeedOf(*call.function, call.distinct, input_updates);
    if (call.feed != Feed::kRows && !call.spread) value_calls.push_back(calls.size());
    spread = spread || call.spread;
    calls.push_back(std::move(call));
  }
  if (plan.has_copy_column()) copy_column = plan.copy_column();
  if (!plan.has_window()) return;

  if (plan.window().kind() != proto::Window::SESSION) windows = Windows::FromProto(plan.window());
  by_clock = time_base == proto::PROCESSING;
  if (plan.has_firing()) firing = FiringOf(plan.firing());
  if (firing && by_clock) firing->allowed_lateness = Duration(0);  // No row is ever late.
}

Aggregation Aggregation::BeforeFinal(const proto::Aggregation& plan) {
  Aggregation aggregation(plan);
  ShareValues(plan, aggregation.calls);
  if (!aggregation.spread) return aggregation;
  aggregation.keys.push_back(plan.input_size() - 1);
  aggregation.key_types.push_back(FromProto(plan.input()).back().type);
  for (uint32_t i = 0; i < aggregation.calls.size(); ++i) {
    if (!aggregation.calls[i].spread) continue;
    aggregation.calls[i].feed = Feed::kDistinctValues;
    aggregation.value_calls.push_back(i);
  }
  return aggregation;
}

Batch Aggregation::DecodeKeys(const StringList& encoded) const {
  Batch batch{.size = encoded.size()};
  std::vector<std::string_view> rest = encoded.Views();
  for (const Type& type : key_types) batch.columns.push_back(DecodeKeyColumn(type, rest));
  return batch;
}

}  // namespace weir
