#include <algorithm>
#include <utility>

#include "taskmanager/operators/aggregate/operators.h"
#include "taskmanager/operators/aggregate/row_folder.h"

namespace weir {
namespace {

// Where results do not wait for a watermark, rows go on also while the input never runs dry.
constexpr size_t kMostRowsHeld = 1 << 15;
constexpr Duration kLongestHold(100);

// Folds the rows of each group, and of each slice, into one partial, so that the shuffle and the
// state see a hot key once per flush and subtask. It keeps nothing across a barrier.
//
// Lateness is left to the next phase. That judges all rows of a partial alike, which is right
// because partials go out before any watermark that could end one of their windows.
class PartialAggregate final : public Operator {
 public:
  PartialAggregate(Aggregation aggregation, const OperatorContext& context)
      : aggregation_(std::move(aggregation)),
        prompt_(!aggregation_.windows || aggregation_.by_clock || aggregation_.firing),
        clock_(*context.clock),
        time_(aggregation_.time_base, *context.settings),
        folder_(aggregation_) {}

  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) override {
    if (prompt_ && rows_held_ == 0) {
      flush_time_ = std::chrono::floor<Duration>(clock_.WallTime()) + kLongestHold;
    }
    ReadSliceEnds(batch);
    folder_.Add(batch, slice_ends_);
    rows_held_ += batch.size;
    if (folder_.full() || (prompt_ && rows_held_ >= kMostRowsHeld)) Flush(out);
  }

  void OnWatermark(EventTime watermark, Output& out) override {
    if (watermark != kEndOfTime && aggregation_.windows) {
      if (aggregation_.by_clock) return;
      const std::pair slices(FirstOpenSlice(watermark),
                             FirstOpenSlice(watermark - aggregation_.allowed_lateness()));
      if (std::exchange(open_slices_, slices) == slices) return;
    }
    Flush(out);
  }

  EventTime WakeUpTime() const override { return flush_time_; }
  void OnWakeUp(Output& out) override { Flush(out); }
  void OnInputDry(Output& out) override {
    if (prompt_) Flush(out);
  }
  void OnIdle(Output& out) override { Flush(out); }
  void OnBarrier(CheckpointId /*id*/, Output& out) override { Flush(out); }
  void OnEndOfInput(Output& out) override { Flush(out); }

 private:
  EventTime FirstOpenSlice(EventTime watermark) {
    return aggregation_.windows->SliceEnd(time_.LocalWatermark(watermark) + Duration(1));
  }

  void ReadSliceEnds(const Batch& batch) {
    if (!aggregation_.windows || aggregation_.by_arrival) {
      slice_ends_.resize(batch.size);
      return;
    }
    time_.Read(*batch.columns[aggregation_.time_column], slice_ends_);
    // Neighbouring rows mostly share a slice, which saves the division.
    EventTime start;
    EventTime end;
    for (EventTime& time : slice_ends_) {
      if (time < start || time >= end) {
        start = aggregation_.windows->SliceStart(time);
        end = aggregation_.windows->SliceEnd(time);
      }
      time = end;
    }
  }

  void Flush(Output& out) {
    rows_held_ = 0;
    flush_time_ = kEndOfTime;
    if (folder_.empty()) return;
    const Batch batch = folder_.Take();
    for (size_t begin = 0; begin < batch.size; begin += kBatchRows) {
      out.Emit(Slice(batch, begin, std::min(batch.size, begin + kBatchRows)));
    }
  }

  const Aggregation aggregation_;
  const bool prompt_;  // Whether results may be waiting for the rows that it holds.
  const Clock& clock_;
  WindowTime time_;
  RowFolder folder_;
  size_t rows_held_ = 0;
  EventTime flush_time_ = kEndOfTime;
  // The first slices that the last watermark left open, and left within the allowed lateness.
  std::pair<EventTime, EventTime> open_slices_{kNoWatermark, kNoWatermark};
  std::vector<EventTime> slice_ends_;
};

}  // namespace

std::unique_ptr<Operator> MakePartialAggregate(Aggregation aggregation,
                                               const OperatorContext& context) {
  return std::make_unique<PartialAggregate>(std::move(aggregation), context);
}

}  // namespace weir
