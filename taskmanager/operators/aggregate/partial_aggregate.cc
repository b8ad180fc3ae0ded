#include <algorithm>
#include <array>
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
// The newest rows are ahead of the watermark, so they are folded apart from those of the slice that
// closes next. Then that slice can go alone, and a group has one partial per slice.
class PartialAggregate final : public Operator {
 public:
  PartialAggregate(Aggregation aggregation, const OperatorContext& context)
      : aggregation_(std::move(aggregation)),
        prompt_(!aggregation_.windows || aggregation_.by_clock || aggregation_.firing),
        keeps_order_(std::ranges::any_of(aggregation_.calls,
                                         [](const auto& call) { return call.function->ordered; })),
        may_log_rows_(std::ranges::any_of(
            aggregation_.calls, [](const auto& call) { return call.function->user != nullptr; })),
        clock_(*context.clock),
        time_(aggregation_.time_base, *context.settings),
        folders_{RowFolder(aggregation_), RowFolder(aggregation_)} {}

  void OnBatch(size_t /*input*/, const Batch& batch, Output& out) override {
    if (prompt_ && rows_held_ == 0) {
      flush_time_ = std::chrono::floor<Duration>(clock_.WallTime()) + kLongestHold;
    }
    ReadSliceEnds(batch);
    Fold(batch);
    rows_held_ += batch.size;
    if (near_->full() || far_->full() ||
        ((prompt_ || may_log_rows_) && rows_held_ >= kMostRowsHeld))
      Flush(out);
  }

  void OnWatermark(EventTime watermark, Output& out) override {
    if (watermark == kEndOfTime || !aggregation_.windows) return Flush(out);
    if (aggregation_.by_clock) return;
    const std::pair slices(FirstOpenSlice(watermark),
                           FirstOpenSlice(watermark - aggregation_.allowed_lateness()));
    if (std::exchange(open_slices_, slices) == slices) return;
    if (prompt_) return Flush(out);
    Emit(*near_, out);
    if (std::exchange(first_far_slice_, kEndOfTime) < slices.first) Emit(*far_, out);
    std::swap(near_, far_);
    if (!keeps_order_) last_near_slice_ = slices.first;
  }

  EventTime AwaitedWatermark() const override {
    if (prompt_) return kEndOfTime;
    const EventTime end = std::min(near_->FirstSliceEnd(), far_->FirstSliceEnd());
    return end == kEndOfTime ? end : time_.ClosingWatermark(end);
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
    if (!aggregation_.windows || aggregation_.by_clock) {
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

  void Fold(const Batch& batch) {
    const auto is_far = [&](EventTime slice_end) { return slice_end > last_near_slice_; };
    const size_t far_rows = std::ranges::count_if(slice_ends_, is_far);
    if (far_rows == 0) return near_->Add(batch, slice_ends_);
    if (far_rows == batch.size) return FoldFar(batch, slice_ends_);
    for (const bool far : {false, true}) {
      std::vector<RowIndex> rows;
      std::vector<EventTime> ends;
      for (RowIndex row = 0; row < batch.size; ++row) {
        if (is_far(slice_ends_[row]) != far) continue;
        rows.push_back(row);
        ends.push_back(slice_ends_[row]);
      }
      far ? FoldFar(Take(batch, rows), ends) : near_->Add(Take(batch, rows), ends);
    }
  }

  void FoldFar(const Batch& batch, std::span<const EventTime> slice_ends) {
    first_far_slice_ = std::min(first_far_slice_, std::ranges::min(slice_ends));
    far_->Add(batch, slice_ends);
  }

  void Flush(Output& out) {
    rows_held_ = 0;
    flush_time_ = kEndOfTime;
    first_far_slice_ = kEndOfTime;
    Emit(*near_, out);
    Emit(*far_, out);
  }

  static void Emit(RowFolder& folder, Output& out) {
    if (folder.empty()) return;
    const Batch batch = folder.Take();
    for (size_t begin = 0; begin < batch.size; begin += kBatchRows) {
      out.Emit(Slice(batch, begin, std::min(batch.size, begin + kBatchRows)));
    }
  }

  const Aggregation aggregation_;
  const bool prompt_;        // Whether results may be waiting for the rows that it holds.
  const bool keeps_order_;   // Rows are numbered as they are folded, so a batch is never split.
  const bool may_log_rows_;  // As a user's aggregate does, whose partials then grow with every row.
  const Clock& clock_;
  mutable WindowTime time_;  // Converting a time moves its cache.
  std::array<RowFolder, 2> folders_;
  RowFolder* near_ = &folders_.front();
  RowFolder* far_ = &folders_.back();
  EventTime last_near_slice_ = kEndOfTime;  // Rows of later slices go to `far_`.
  EventTime first_far_slice_ = kEndOfTime;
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
