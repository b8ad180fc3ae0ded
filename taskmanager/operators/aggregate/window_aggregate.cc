#include <cstdlib>

#include "taskmanager/operators/aggregate/group_numbers.h"
#include "taskmanager/operators/aggregate/operators.h"
#include "taskmanager/operators/aggregate/window_results.h"

namespace weir {
namespace {

// Merges partials into their slices, and emits each window once, when the watermark closes it.
class WindowAggregate final : public Operator {
 public:
  WindowAggregate(Aggregation aggregation, Schema output, const OperatorContext& context)
      : aggregation_(std::move(aggregation)),
        windows_(aggregation_.windows.value()),
        state_(*context.state),
        late_rows_(*context.late_rows),
        slices_(aggregation_, state_),
        results_(aggregation_, std::move(output), slices_, state_),
        states_(aggregation_) {}

  void OnBatch(size_t /*input*/, const Batch& batch, Output& /*out*/) override {
    state_.Maintain();
    input_.Read(batch);
    numbers_.Clear();
    targets_.clear();
    states_.Clear();
    for (size_t row = 0; row < batch.size; ++row) Merge(input_.key(row), input_.partial(row));
    const std::span<const std::string> packed = states_.Pack();
    for (GroupIndex group = 0; group < packed.size(); ++group) {
      slices_.groups().Put(targets_[group].key(), numbers_.keys()[group], packed[group]);
    }
  }

  void OnWatermark(EventTime watermark, Output& out) override {
    state_.AdvanceWatermark(watermark);
    while (const auto window = slices_.PopDue(watermark)) {
      results_.Add(*window, out);
      slices_.Finish(*window);
    }
    results_.Flush(out);
  }

 private:
  // The map that a group of the batch in hand is stored in.
  struct Target {
    KeyGroup group = 0;
    std::string map;

    StateKey key() const { return StateKey::InGroup(group, map); }
  };

  void Merge(std::string_view key, Partial partial) {
    const KeyGroup key_group = state_.KeyOf(key).group();
    const auto first_open_end = FirstOpenEnd(partial, state_.WatermarkOf(key_group));
    if (!first_open_end) return;
    // The steps that CUMULATE has emitted are folded away, so a straggler joins the next one.
    const EventTime slice_end =
        windows_.kind() == Windows::Kind::kCumulate ? *first_open_end : partial.slice_end;

    const GroupIndex group = numbers_.Number(slice_end.time_since_epoch().count(), key);
    if (group == targets_.size()) targets_.push_back({key_group, Slices::MapOf(slice_end)});
    const StateKey map = targets_[group].key();
    if (group == states_.size()) {
      states_.Grow(group + 1);
      if (!slices_.groups().Contains(map)) slices_.Schedule(key_group, slice_end, *first_open_end);
      if (const auto stored = slices_.groups().Get(map, key)) states_.Merge(group, *stored);
    }
    states_.Merge(group, partial.state);
    while (!partial.values.empty()) {
      slices_.values().Add({map, key}, Partial::Value::Unpack(partial.values));
    }
  }

  // Nothing if no window over the slice is open. Its rows are then late, unless no window holds
  // them at all.
  std::optional<EventTime> FirstOpenEnd(const Partial& partial, EventTime watermark) {
    const EventTime instant = Windows::LastInstant(partial.slice_end);
    const EventTime first = windows_.FirstEnd(instant);
    const EventTime last = windows_.LastEnd(instant);
    if (last < first) return std::nullopt;
    if (watermark < Windows::LastInstant(first)) return first;
    if (watermark < Windows::LastInstant(last)) return windows_.FirstEnd(watermark + Duration(1));
    late_rows_ += std::abs(GroupStates::RowCountOf(partial.state));
    return std::nullopt;
  }

  const Aggregation aggregation_;
  const Windows windows_;
  OperatorState& state_;
  std::atomic<uint64_t>& late_rows_;
  Slices slices_;
  WindowResults results_;

  // Of the batch in hand.
  PartialBatch input_;
  GroupNumbers numbers_;  // Tagged with their slice's end.
  std::vector<Target> targets_;
  GroupStates states_;
};

}  // namespace

std::unique_ptr<Operator> MakeWindowAggregate(Aggregation aggregation, Schema output,
                                              const OperatorContext& context) {
  return std::make_unique<WindowAggregate>(std::move(aggregation), std::move(output), context);
}

}  // namespace weir
