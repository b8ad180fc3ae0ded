#include "taskmanager/operators/aggregate/window_results.h"

#include "taskmanager/operators/window_columns.h"

namespace weir {

WindowResults::WindowResults(const Aggregation& aggregation, Schema output, WindowTime& time,
                             Slices& slices, OperatorState& state)
    : aggregation_(aggregation),
      windows_(aggregation.windows.value()),
      output_(std::move(output)),
      time_(time),
      slices_(slices),
      state_(state),
      states_(aggregation) {}

void WindowResults::Add(const Slices::Due& window, Output& out) {
  // The running accumulators of CUMULATE have seen the values of earlier steps.
  const bool cumulates = windows_.kind() == Windows::Kind::kCumulate;
  const auto value_maps = std::span(window.maps).subspan(cumulates ? 1 : 0);
  std::vector<SliceMerge> values;
  values.reserve(aggregation_.value_calls.size());
  for (const uint32_t call : aggregation_.value_calls) {
    values.emplace_back(slices_.values().table(call), window.group, value_maps);
  }

  for (SliceMerge groups(slices_.groups(), window.group, window.maps); groups.Valid();) {
    const auto first = static_cast<GroupIndex>(keys_.size());
    while (groups.Valid() && keys_.size() < kBatchRows) MergeNextGroup(groups, window.end);
    if (cumulates) {
      FoldIntoRunning(window, values, first);
    } else {
      for (size_t i = 0; i < values.size(); ++i) {
        FeedValues(aggregation_.value_calls[i], values[i], first);
      }
    }
    if (keys_.size() == kBatchRows) Flush(out);
    state_.KeepWithinBudget();
  }
}

void WindowResults::MergeNextGroup(SliceMerge& groups, EventTime end) {
  const auto group = static_cast<GroupIndex>(keys_.size());
  keys_.Add(groups.subkey());
  ends_.push_back(end);
  states_.Grow(group + 1);
  bool changed = false;
  do {
    changed = changed || groups.source() > 0;
    states_.Merge(group, groups.value());
    groups.Next();
  } while (groups.Valid() && groups.subkey() == keys_.back());
  changed_.push_back(changed);
}

// Values come in the order of their groups, and a value that is in several slices counts once.
void WindowResults::FeedValues(uint32_t call, SliceMerge& values, GroupIndex first) {
  for (GroupIndex group = first; group < keys_.size(); ++group) {
    const std::string_view key = keys_[group];
    while (values.Valid() && values.subkey().starts_with(key)) {
      subkey_ = values.subkey();
      int64_t count = 0;
      for (; values.Valid() && values.subkey() == subkey_; values.Next()) {
        count += ValueCounts::CountOf(values.value());
      }
      if (count <= 0) continue;
      states_.AddValue(call, group, std::string_view(subkey_).substr(key.size()), count);
    }
  }
}

void WindowResults::FoldIntoRunning(const Slices::Due& window, std::span<SliceMerge> values,
                                    GroupIndex first) {
  const auto running = StateKey::InGroup(window.group, Slices::kRunningMap);
  for (GroupIndex group = first; group < keys_.size(); ++group) {
    const ValueCounts::Place place{running, keys_[group]};
    if (changed_[group] == 0) {
      slices_.values().FeedCollected(place, group, states_);
      continue;
    }
    for (size_t i = 0; i < values.size(); ++i) {
      SliceMerge& step = values[i];
      for (; step.Valid() && step.subkey().starts_with(place.prefix); step.Next()) {
        const Partial::Value value{aggregation_.value_calls[i],
                                   step.subkey().substr(place.prefix.size()),
                                   ValueCounts::CountOf(step.value())};
        slices_.values().AddAndFeed(place, value, group, states_);
      }
    }
    slices_.values().FeedResults(place, group, states_);
  }

  const std::span<const std::string> packed = states_.Pack(first);
  for (GroupIndex group = first; group < keys_.size(); ++group) {
    if (changed_[group] != 0) slices_.groups().Put(running, keys_[group], packed[group - first]);
  }
}

void WindowResults::Flush(Output& out) {
  if (keys_.empty()) return;
  Batch batch = aggregation_.DecodeKeys(keys_);
  for (ColumnPtr& result : states_.Results()) batch.columns.push_back(std::move(result));
  AppendWindowColumns(time_, windows_, ends_, output_, batch);
  if (aggregation_.input_updates) {
    std::vector<RowIndex> not_emptied;
    for (GroupIndex group = 0; group < batch.size; ++group) {
      if (states_.row_count(group) > 0) not_emptied.push_back(group);
    }
    batch = Take(batch, not_emptied);
  }
  keys_.Clear();
  ends_.clear();
  changed_.clear();
  states_.Clear();
  out.Emit(batch);
}

}  // namespace weir
