#include "taskmanager/operators/scan.h"

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <optional>

#include "common/base/secrets.h"
#include "common/base/setting_keys.h"
#include "common/connectors/secret_references.h"
#include "common/connectors/table_proto.h"
#include "common/connectors/table_scan.h"
#include "proto/checkpoint.pb.h"
#include "proto/gauges.pb.h"
#include "proto/plan.pb.h"
#include "taskmanager/operators/bad_rows.h"
#include "taskmanager/operators/watermark_steps.h"
#include "taskmanager/state/operator_state.h"

namespace weir {
namespace {

constexpr size_t kMostOpenSplits = 16;

int64_t MillisOf(EventTime time) { return time.time_since_epoch().count(); }

struct Split {
  // The lowest is read first.
  using Rank = std::pair<EventTime, uint64_t>;
  Rank rank() const { return {watermark, turn}; }

  std::string Remainder() const { return reader == nullptr ? position : reader->Remainder(); }

  std::string position;      // After the last batch.
  std::string checkpointed;  // At the last barrier.
  bool finder = false;
  EventTime watermark = kNoWatermark;
  uint64_t turn = 0;
  std::unique_ptr<SplitReader> reader;   // From the first read on.
  std::optional<Backlog> first_backlog;  // Until then. A subtask may have very many splits.
  bool has_given_rows = false;

  // While it has no rows.
  std::optional<Instant> dry_since;
  Instant next_try;
  bool behind = false;
  bool idle = false;  // A finder is idle from its first answer on.
};

class Scan final : public SourceOperator {
 public:
  Scan(const proto::Node& node, const proto::Scan& scan, const OperatorContext& context,
       std::optional<Duration> watermark_step)
      : source_(MakeSource(WithSecrets(FromProto(scan.table())))),
        program_(scan, EvaluationContext(TimeZone::Of(*context.settings), *context.clock)),
        bad_rows_(node.scan().table().name(), node.keeps_late_rows(), context),
        reading_(program_.MakeReadContext()),
        state_(*context.state),
        clock_(*context.clock),
        batch_rows_(context.settings->Get(keys::kBatchRows)),
        idle_timeout_(scan.watermark().has_idle_timeout_ms()
                          ? Duration(scan.watermark().idle_timeout_ms())
                          : context.settings->Get(keys::kSourceIdleTimeout)),
        shows_watermark_(scan.watermark().as_column()),
        time_column_(scan.watermark().time_column()),
        watermark_step_(watermark_step),
        end_of_step_(watermark_step ? kNoWatermark : kEndOfTime) {
    reading_.clock = &clock_;
    reading_.parallelism = context.parallelism;
    reading_.report_bad_row = [this](const BadRow& row) { bad_rows_.Add(row); };
    if (context.notify) reading_.notify = context.notify;
    reading_.cancelled = context.cancelled;
    for (const std::string& item : state_.items()) {
      proto::SplitState stored;
      if (!stored.ParseFromString(item)) throw Invalid("a saved source position is damaged");
      Split split{.position = stored.split(), .finder = stored.finder(), .turn = ++turns_};
      if (stored.has_watermark_ms() && program_.HasWatermarks()) {
        split.watermark = EventTime(Duration(stored.watermark_ms()));
      }
      Add(std::move(split));
    }
  }

  PollResult Poll(SourceOutput& out) override {
    if (std::optional<Split> split = TakeNext()) {
      Read(*std::move(split), out);
      const std::optional<EventTime> lowest = LowestWatermark();
      Advance(lowest ? *lowest : LowestReached(), out);
      return More{};
    }
    if (dry_.empty() && source_->IsBounded()) return Ended{};
    Instant wake = clock_.Now() + std::chrono::hours(1);
    for (const Split& split : dry_) wake = std::min(wake, split.next_try);
    return WaitUntil{wake};
  }

  bool IsIdle() const override { return !LowestWatermark(); }

  void OnBarrier(CheckpointId id, Output& /*out*/) override {
    std::vector<std::string> items;
    ForEachSplit(*this, [&](Split& split) {
      split.checkpointed = split.Remainder();
      items.push_back(PackSplit(split.checkpointed, split.watermark, split.finder));
    });
    state_.SetItems(std::move(items));
    last_barrier_ = id;
  }

  void OnCheckpointComplete(CheckpointId id) override {
    if (id != last_barrier_) return;
    ForEachSplit(*this, [](Split& split) {
      if (split.reader != nullptr && !split.checkpointed.empty()) {
        split.reader->OnCheckpointed(split.checkpointed);
      }
    });
  }

  void FillGauges(proto::Gauges& all) const override {
    proto::SourceGauges& gauges = *all.mutable_source();
    gauges.set_bounded(source_->IsBounded());
    gauges.set_has_watermarks(program_.HasWatermarks());
    gauges.set_idle_timeout_ms(idle_timeout_.count());
    if (highest_ != kNoWatermark) {
      gauges.set_highest_watermark_ms(MillisOf(highest_));
      gauges.set_highest_split(NameOf(highest_position_));
    }
    if (newest_ != kNoWatermark) gauges.set_newest_time_ms(MillisOf(newest_));

    std::optional<Backlog::Unit> unit = unit_;
    const Split* lowest = nullptr;
    ForEachSplit(*this, [&](const Split& split) {
      // Of two that tie, the one without rows will go on holding the watermark.
      if (!split.idle &&
          (lowest == nullptr || std::pair(split.watermark, !split.dry_since) <
                                    std::pair(lowest->watermark, !lowest->dry_since))) {
        lowest = &split;
      }
      if (split.finder) return;
      gauges.set_splits(gauges.splits() + 1);
      if (split.idle) gauges.set_idle_splits(gauges.idle_splits() + 1);
      if (const std::optional<Backlog> backlog = BacklogOf(split)) {
        unit = backlog->unit;
        gauges.set_pending(gauges.pending() + backlog->amount);
      }
    });
    if (lowest != nullptr) Describe(*lowest, *gauges.add_lowest());
    if (!unit) return;
    gauges.set_unit(unit == Backlog::Unit::kBytes ? proto::SourceGauges::BYTES
                                                  : proto::SourceGauges::RECORDS);
    gauges.set_done(total_backlog_ - std::min(total_backlog_, gauges.pending()));
  }

 private:
  template <typename Self, typename Visit>
  static void ForEachSplit(Self& self, Visit visit) {
    for (auto& [rank, split] : self.ready_) visit(split);
    for (auto& split : self.dry_) visit(split);
  }

  std::optional<Backlog> BacklogOf(const Split& split) const {
    if (split.reader == nullptr) return split.first_backlog;
    const std::optional<Backlog> unread = split.reader->Unread();
    return unread ? unread : source_->BacklogOf(split.position);
  }

  // A host or a topic may come from the secrets folder.
  std::string NameOf(const std::string& position) const {
    return ConcealValues(source_->NameOf(position));
  }

  void Describe(const Split& split, proto::SourceGauges::Split& shown) const {
    shown.set_name(NameOf(split.position));
    if (split.watermark != kNoWatermark) shown.set_watermark_ms(MillisOf(split.watermark));
    shown.set_has_given_rows(split.has_given_rows);
    if (!split.dry_since) return;
    const auto since = clock_.WallTime() - (clock_.Now() - *split.dry_since);
    shown.set_dry_since_ms(MillisOf(std::chrono::floor<Duration>(since)));
    shown.set_behind(split.behind);
  }

  void Add(Split split) {
    split.first_backlog = source_->BacklogOf(split.position);
    if (split.first_backlog) {
      unit_ = split.first_backlog->unit;
      total_backlog_ += split.first_backlog->amount;
    }
    NoteWatermark(split);
    MakeReady(std::move(split));
  }

  void NoteWatermark(const Split& split) {
    if (split.watermark <= highest_) return;
    highest_ = split.watermark;
    highest_position_ = split.position;
  }

  void MakeReady(Split split) {
    if (split.finder) {
      split.next_try = clock_.Now();
      return dry_.push_back(std::move(split));
    }
    const Split::Rank rank = split.rank();
    ready_.emplace(rank, std::move(split));
  }

  // The lowest of the splits that may have rows.
  std::optional<Split> TakeNext() {
    const Instant now = clock_.Now();
    auto due = dry_.end();
    for (auto split = dry_.begin(); split != dry_.end(); ++split) {
      if (split->next_try <= now && (due == dry_.end() || split->rank() < due->rank())) due = split;
    }
    if (due != dry_.end() && (ready_.empty() || due->rank() < ready_.begin()->first)) {
      Split split = std::move(*due);
      dry_.erase(due);
      return split;
    }
    if (ready_.empty()) return std::nullopt;
    return std::move(ready_.extract(ready_.begin()).mapped());
  }

  // Puts the split back, unless it has ended.
  void Read(Split split, SourceOutput& out) {
    if (split.reader == nullptr) split.reader = source_->Open(split.position, reading_);
    std::erase(open_, split.reader.get());
    SplitReader::Result result = split.reader->Read(batch_rows_);
    bad_rows_.Emit(out);
    if (std::holds_alternative<SplitReader::End>(result)) return;
    KeepOpen(*split.reader);

    if (const auto* wait = std::get_if<SplitReader::NotBefore>(&result)) {
      NoteDry(split, *wait);
      dry_.push_back(std::move(split));
      return;
    }
    if (auto* found = std::get_if<SplitReader::Found>(&result)) {
      for (std::string& position : found->splits) Adopt(std::move(position));
      split.idle = true;
      return MakeReady(std::move(split));
    }
    Emit(program_.Run(std::get<Batch>(result), *source_, split.position), split, out);
    split.position = split.reader->Remainder();
    split.has_given_rows = true;
    split.dry_since.reset();
    split.idle = false;
    // Splits that never end take turns. Others are read one after another, in their order.
    if (!source_->IsBounded() && !split.reader->HasEnd()) split.turn = ++turns_;
    MakeReady(std::move(split));
  }

  void Adopt(std::string position) {
    if (const auto watermark = program_.FirstWatermark(*source_, position)) {
      Add({.position = std::move(position), .watermark = *watermark, .turn = ++turns_});
    }
  }

  void KeepOpen(SplitReader& reader) {
    open_.push_back(&reader);
    if (open_.size() <= kMostOpenSplits) return;
    open_.front()->Suspend();
    open_.pop_front();
  }

  // Only a read that still finds nothing after the timeout makes a split idle. So a pause or
  // backpressure never does: rows that came meanwhile are found first.
  void NoteDry(Split& split, const SplitReader::NotBefore& wait) const {
    const Instant now = clock_.Now();
    split.next_try = wait.time;
    split.behind = wait.behind;
    if (!split.dry_since) split.dry_since = now;
    if (split.finder && !wait.behind) split.idle = true;
    if (idle_timeout_ == Duration::zero() || split.finder || wait.behind) return;
    const Duration left = idle_timeout_ - std::chrono::floor<Duration>(now - *split.dry_since);
    split.idle = left <= Duration::zero();
    if (!split.idle && left < std::chrono::ceil<Duration>(wait.time - now)) {
      split.next_try = now + left;
    }
  }

  // A watermark can affect only a row at or behind it + 1 ms, so the batch is cut only there, and
  // where the watermark ends a step.
  void Emit(Batch batch, Split& split, SourceOutput& out) {
    size_t begin = 0;
    if (program_.HasWatermarks()) {
      const EventTime others = LowestWatermark().value_or(kEndOfTime);
      if (shows_watermark_)
        batch.columns.push_back(WatermarkColumn(batch, split.watermark, others));
      const auto times = program_.times();
      const auto watermarks = program_.watermarks();
      EventTime own = split.watermark;
      EventTime newest = newest_;
      for (size_t row = 0; row < batch.size; ++row) {
        const EventTime pending = std::min(own, others);
        if (std::min(times[row] - Duration(1), end_of_step_) <= pending && pending > emitted_) {
          if (row > begin) out.Emit(Slice(batch, begin, row));
          begin = row;
          Advance(pending, out);
        }
        own = std::max(own, watermarks[row]);
        newest = std::max(newest, times[row]);
      }
      split.watermark = own;
      NoteWatermark(split);
      newest_ = newest;
    }
    out.Emit(begin == 0 ? batch : Slice(batch, begin, batch.size));
  }

  // What each row would be judged by: the watermark as the rows before it have left it.
  ColumnPtr WatermarkColumn(const Batch& batch, EventTime own, EventTime others) const {
    auto column = Column::Make(batch.columns[time_column_]->type().WithNullable(true), batch.size);
    WEIR_CHECK(column->layout() == Layout::kInt64);
    for (size_t row = 0; row < batch.size; ++row) {
      const EventTime watermark = std::max(emitted_, std::min(own, others));
      if (watermark == kNoWatermark) {
        column->SetNull(row);
      } else {
        column->MutableValues<int64_t>()[row] =
            std::chrono::microseconds(watermark.time_since_epoch()).count();
      }
      own = std::max(own, program_.watermarks()[row]);
    }
    return column;
  }

  // Over all splits but the idle ones and the one that is being read.
  std::optional<EventTime> LowestWatermark() const {
    std::optional<EventTime> lowest;
    if (!ready_.empty()) lowest = ready_.begin()->second.watermark;
    for (const Split& split : dry_) {
      if (!split.idle) lowest = std::min(lowest.value_or(kEndOfTime), split.watermark);
    }
    return lowest;
  }

  // For when all splits are idle. The last to go idle may be one that never had a watermark.
  EventTime LowestReached() const {
    std::optional<EventTime> lowest;
    for (const Split& split : dry_) {
      if (split.watermark == kNoWatermark) continue;
      lowest = std::min(lowest.value_or(kEndOfTime), split.watermark);
    }
    return lowest.value_or(kNoWatermark);
  }

  void Advance(EventTime watermark, SourceOutput& out) {
    if (watermark <= emitted_) return;
    emitted_ = watermark;
    if (watermark_step_ && watermark != kEndOfTime) {
      end_of_step_ = EndOfStep(watermark + Duration(1), *watermark_step_);
    }
    out.EmitWatermark(watermark);
  }

  const std::unique_ptr<Source> source_;
  ScanProgram program_;
  BadRows bad_rows_;
  ReadContext reading_;
  OperatorState& state_;
  const Clock& clock_;
  const size_t batch_rows_;
  const Duration idle_timeout_;
  const bool shows_watermark_;
  const uint32_t time_column_;
  const std::optional<Duration> watermark_step_;
  EventTime end_of_step_;  // The first after `emitted_`.

  std::map<Split::Rank, Split> ready_;
  std::list<Split> dry_;           // Finders, and those whose last read found no rows.
  std::deque<SplitReader*> open_;  // The least recently read first.
  uint64_t turns_ = 0;
  CheckpointId last_barrier_ = 0;
  EventTime emitted_ = kNoWatermark;

  // Only for the gauges.
  EventTime highest_ = kNoWatermark;  // Of the watermarks of all splits.
  std::string highest_position_;
  EventTime newest_ = kNoWatermark;  // Of the times of all rows.
  std::optional<Backlog::Unit> unit_;
  uint64_t total_backlog_ = 0;  // Of each split, when it was added.
};

}  // namespace

std::unique_ptr<SourceOperator> MakeScan(const proto::Node& node, const OperatorContext& context,
                                         std::optional<Duration> watermark_step) {
  return std::make_unique<Scan>(node, node.scan(), context, watermark_step);
}

}  // namespace weir
