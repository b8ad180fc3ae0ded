#include <algorithm>

#include "common/data/event_time.h"
#include "taskmanager/operators/aggregate/group_numbers.h"
#include "taskmanager/operators/aggregate/group_states.h"
#include "taskmanager/operators/aggregate/operators.h"

namespace weir {
namespace {

// These keep the scratch tables near the CPU's caches.
constexpr size_t kMostEntries = 1 << 15;
constexpr size_t kMostKeyBytes = 1 << 20;
// A plain GROUP BY shows its updates also while its input never runs dry.
constexpr size_t kMostRowsHeld = 1 << 15;

// Folds the rows of each group, and of each slice, into one partial, so that the shuffle and the
// state see a hot key once per flush and subtask. It keeps nothing across a barrier.
//
// Lateness is left to the final phase. It judges all rows of a partial alike, which is right
// because partials go out before any watermark that could close a window.
class PartialAggregate final : public Operator {
 public:
  explicit PartialAggregate(Aggregation aggregation)
      : aggregation_(std::move(aggregation)),
        states_(aggregation_),
        values_(aggregation_.calls.size()) {}

  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) override {
    NumberGroups(batch);
    states_.Grow(groups_.size());
    states_.AddRows(group_of_row_, batch);
    for (const uint32_t call : aggregation_.value_calls) CountValues(call, batch);
    rows_held_ += batch.size;
    if (IsFull()) Flush(out);
  }

  void OnWatermark(EventTime watermark, Output& out) override {
    if (aggregation_.windows && watermark != kEndOfTime) {
      const EventTime open_slice = aggregation_.windows->SliceEnd(watermark + Duration(1));
      if (std::exchange(open_slice_, open_slice) == open_slice) return;
    }
    Flush(out);
  }

  void OnInputDry(Output& out) override {
    if (!aggregation_.windows) Flush(out);
  }
  void OnIdle(Output& out) override { Flush(out); }
  void OnBarrier(CheckpointId /*id*/, Output& out) override { Flush(out); }
  void OnEndOfInput(Output& out) override { Flush(out); }

 private:
  // A call's values, tagged with their group.
  struct Values {
    GroupNumbers numbers;
    std::vector<int64_t> counts;
  };

  void NumberGroups(const Batch& batch) {
    encoder_.Encode(batch, aggregation_.keys);
    if (aggregation_.windows) {
      ReadEventTimes(*batch.columns[aggregation_.time_column], slice_of_row_);
      ReplaceBySliceEnds(*aggregation_.windows, slice_of_row_);
    } else {
      slice_of_row_.assign(batch.size, EventTime());
    }
    group_of_row_.resize(batch.size);
    const bool keyless = aggregation_.keys.empty();
    for (size_t row = 0; row < batch.size; ++row) {
      const EventTime slice = slice_of_row_[row];
      group_of_row_[row] = keyless && row > 0 && slice == slice_of_row_[row - 1]
                               ? group_of_row_[row - 1]
                               : groups_.Number(slice.time_since_epoch().count(), encoder_[row]);
    }
  }

  // Neighbouring rows mostly share a slice, which saves the division.
  static void ReplaceBySliceEnds(const Windows& windows, std::span<EventTime> times) {
    EventTime end = windows.SliceEnd(times.front());
    for (EventTime& time : times) {
      if (time >= end || time < end - windows.slice()) end = windows.SliceEnd(time);
      time = end;
    }
  }

  void CountValues(uint32_t call, const Batch& batch) {
    const std::vector<uint32_t>& arguments = aggregation_.calls[call].arguments;
    auto& [numbers, counts] = values_[call];
    encoder_.Encode(batch, arguments);
    for (size_t row = 0; row < batch.size; ++row) {
      const auto is_null = [&](uint32_t column) { return batch.columns[column]->IsNull(row); };
      if (std::ranges::any_of(arguments, is_null)) continue;
      const GroupIndex value = numbers.Number(group_of_row_[row], encoder_[row]);
      if (value == counts.size()) counts.push_back(0);
      counts[value] += IsRetraction(batch.KindOf(row)) ? -1 : 1;
    }
  }

  bool IsFull() const {
    size_t entries = groups_.size();
    size_t bytes = groups_.bytes();
    for (const Values& values : values_) {
      entries += values.numbers.size();
      bytes += values.numbers.bytes();
    }
    return entries >= kMostEntries || bytes >= kMostKeyBytes ||
           (!aggregation_.windows && rows_held_ >= kMostRowsHeld);
  }

  void Flush(Output& out) {
    if (groups_.size() == 0) return;
    Batch batch = aggregation_.DecodeKeys(groups_.keys());
    batch.columns.push_back(TakePartials());
    groups_.Clear();
    states_.Clear();
    rows_held_ = 0;
    for (size_t begin = 0; begin < batch.size; begin += kBatchRows) {
      out.Emit(Slice(batch, begin, std::min(batch.size, begin + kBatchRows)));
    }
  }

  ColumnPtr TakePartials() {
    const std::span<const std::string> states = states_.Pack();
    if (partials_.size() < states.size()) partials_.resize(states.size());
    for (GroupIndex group = 0; group < states.size(); ++group) {
      partials_[group].clear();
      PackSigned(groups_.tag(group), partials_[group]);
      PackString(states[group], partials_[group]);
    }
    for (const uint32_t call : aggregation_.value_calls) MoveValuesToPartials(call);

    auto column = Column::Make(Type::Bytes(), states.size());
    const std::span<StringRef> partials = column->MutableValues<StringRef>();
    for (size_t i = 0; i < partials.size(); ++i) partials[i] = column->Store(partials_[i]);
    // Any group may be the large one next time, and all must not keep room for that.
    if (!aggregation_.value_calls.empty()) partials_.clear();
    return column;
  }

  void MoveValuesToPartials(uint32_t call) {
    auto& [numbers, counts] = values_[call];
    std::string inverted;
    for (GroupIndex i = 0; i < counts.size(); ++i) {
      if (counts[i] == 0) continue;
      Partial::Value value{call, numbers.keys()[i], counts[i]};
      if (aggregation_.calls[call].feed == Aggregation::Feed::kGreatestValue) {
        InvertBytes(value.bytes, inverted);
        value.bytes = inverted;
      }
      value.Pack(partials_[numbers.tag(i)]);
    }
    numbers.Clear();
    counts.clear();
  }

  const Aggregation aggregation_;
  GroupNumbers groups_;  // Tagged with their slice's end.
  GroupStates states_;
  std::vector<Values> values_;  // By call.
  size_t rows_held_ = 0;
  EventTime open_slice_ = kNoWatermark;  // The first that the last watermark left open.

  KeyEncoder encoder_;
  std::vector<EventTime> slice_of_row_;
  std::vector<GroupIndex> group_of_row_;
  std::vector<std::string> partials_;
};

}  // namespace

std::unique_ptr<Operator> MakePartialAggregate(Aggregation aggregation) {
  return std::make_unique<PartialAggregate>(std::move(aggregation));
}

}  // namespace weir
