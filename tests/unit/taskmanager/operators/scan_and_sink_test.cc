#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "common/connectors/connector.h"
#include "common/connectors/table_proto.h"
#include "common/connectors/table_scan.h"
#include "common/data/type_proto.h"
#include "common/expr/expr_proto.h"
#include "common/storage/file_system.h"
#include "proto/plan.pb.h"
#include "taskmanager/operators/scan.h"
#include "taskmanager/operators/sink.h"
#include "taskmanager/state/task_state.h"
#include "tests/support/batches.h"
#include "tests/support/errors.h"
#include "tests/support/manual_clock.h"
#include "tests/support/temporary_folder.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Strings = std::vector<std::string>;

const Schema kMillis = {{"ms", Type(TypeId::kBigInt)}};

// Notes a batch as "1 2 3" and a watermark as "W3".
class EventLog final : public SourceOutput {
 public:
  void Emit(const Batch& batch) override {
    std::string text;
    for (const int64_t value : batch.columns[0]->Values<int64_t>()) {
      text += (text.empty() ? "" : " ") + std::to_string(value);
    }
    events.push_back(text);
    last_columns.push_back(batch.columns.back());
  }
  void EmitWatermark(EventTime watermark) override {
    events.push_back(fmt::format("W{}", watermark.time_since_epoch().count()));
  }

  Strings events;
  std::vector<ColumnPtr> last_columns;
};

// Like a topic whose broker is slow to say that a partition is empty. The split "row" has one row,
// and the split "empty" is behind for its first second.
class SlowSource final : public Source {
 public:
  bool IsBounded() const override { return false; }
  bool IsRepeatable() const override { return false; }
  Strings ListSplits(const ReadContext& /*context*/) const override { return {"row", "empty"}; }
  std::string Describe(std::string_view split) const override { return std::string(split); }
  std::unique_ptr<SplitReader> Open(std::string_view split,
                                    const ReadContext& context) const override {
    return std::make_unique<Reader>(split == "row", *context.clock);
  }

 private:
  class Reader final : public SplitReader {
   public:
    Reader(bool has_row, const Clock& clock)
        : has_row_(has_row), clock_(clock), answer_(clock.Now() + Duration(has_row ? 0 : 1000)) {}

    Result Read(size_t /*max_rows*/) override {
      if (std::exchange(has_row_, false)) return BatchOf(kMillis, {"100"});
      return NotBefore{clock_.Now() + Duration(100), /*behind=*/clock_.Now() < answer_};
    }
    std::string Remainder() const override { return has_row_ ? "row" : "empty"; }

   private:
    bool has_row_;
    const Clock& clock_;
    const Instant answer_;
  };
};

const Connector kSlow = {
    .name = "slow", .make_source = [](const TableSpec&, TableOptions&) -> std::unique_ptr<Source> {
      return std::make_unique<SlowSource>();
    }};

class TableOperatorTest : public ::testing::Test {
 protected:
  // Of a new attempt, which restores `items`.
  const OperatorContext& NewContext(const Strings& items) {
    proto::OperatorRestore restore;
    for (const std::string& item : items) restore.add_items(item);
    proto::StateIdentity identity;
    identity.set_id(std::to_string(++context_.epoch));
    context_.state = &state_.AddOperator(context_.epoch, identity, restore);
    return context_;
  }

  Strings Snapshot(Operator& op, CheckpointId id) {
    op.OnBarrier(id, log_);
    return context_.state->items();
  }

  TemporaryFolder folder_;
  TableSpec table_{
      "t", kMillis, {{"connector", "filesystem"}, {"path", folder_.path()}, {"format", "csv"}}};
  MemoryBudget budget_{1 << 20};
  TaskState state_{{0, 1}, 1, budget_, nullptr};
  Settings settings_;
  ManualClock clock_;
  OperatorContext context_{.job_id = "job", .settings = &settings_, .clock = &clock_};
  EventLog log_;
};

class ScanTest : public TableOperatorTest {
 protected:
  // The event time is the column's milliseconds, and the watermark lags it by 10.
  proto::Node Node() const {
    proto::Node node;
    proto::Scan& scan = *node.mutable_scan();
    *scan.mutable_table() = ToProto(table_);
    *scan.mutable_read() = ToProto(kMillis);
    const ExprPtr millis = ColumnRef(0, kMillis[0].type);
    const ExprPtr time = Call("TO_TIMESTAMP_LTZ", {millis, Literal("3", Type(TypeId::kInt))});
    *scan.add_columns() = ToProto(*millis);
    *scan.add_columns() = ToProto(*time);
    scan.mutable_watermark()->set_time_column(1);
    *scan.mutable_watermark()->mutable_expression() = ToProto(
        *Call("-", {ColumnRef(1, time->type), Literal("10", Type(TypeId::kIntervalDayTime))}));
    scan.mutable_watermark()->MergeFrom(watermark_options_);
    return node;
  }

  void Put(const std::string& name, const std::string& contents) const {
    std::ofstream(folder_.path() / name) << contents;
  }

  void UseDatagen() {
    table_.options = {{"connector", "datagen"},
                      {"rows-per-second", "1"},
                      {"fields.ms.kind", "sequence"},
                      {"fields.ms.start", "100"},
                      {"fields.ms.end", "999"}};
  }

  void Start(const Strings& items) { scan_ = MakeScan(Node(), NewContext(items)); }
  void Start(uint32_t splits = 1) { Start(PlanSplits(Node().scan(), splits)); }

  // Until it waits or ends.
  Strings Run() {
    while (std::holds_alternative<SourceOperator::More>(scan_->Poll(log_))) continue;
    return std::exchange(log_.events, {});
  }

  proto::Scan::Watermark watermark_options_;
  std::unique_ptr<SourceOperator> scan_;
};

TEST_F(ScanTest, CutsOnlyBeforeRowsThatTheWatermarkCanAffect) {
  Put("a", "100\n120\n112\n111\n50\n130\n");
  Start();
  EXPECT_THAT(Run(), ElementsAre("100 120 112", "W110", "111 50 130", "W120"));
}

TEST_F(ScanTest, UnopenedFilesHoldTheWatermarkAndSplitsAheadPause) {
  settings_.Set("pipeline.batch-rows", "2");
  Put("a", "300\n310\n");
  Put("b", "100\n500\n510\n");
  Put("c", "200\n210\n220\n");
  Put("header only", "ms\n");
  Start();
  EXPECT_THAT(Run(), ElementsAre("100 500", "W189", "200 210", "W200", "220", "W210", "W289",
                                 "300 310", "W300", "W490", "510", "W500"));
}

TEST_F(ScanTest, ResumesWithItsPositionAndWatermark) {
  settings_.Set("pipeline.batch-rows", "2");
  Put("a", "100\n200\n150\n");
  Start();
  scan_->Poll(log_);
  Start(Snapshot(*scan_, 1));
  EXPECT_THAT(Run(), ElementsAre("100 200", "W190", "W190", "150"));
  EXPECT_THAT(Snapshot(*scan_, 2), IsEmpty());
}

TEST_F(ScanTest, OverlappingFilesNeedFewDescriptors) {
  settings_.Set("pipeline.batch-rows", "1");
  for (int i = 0; i < 200; ++i) Put(std::to_string(i), fmt::format("{}\n{}\n", i, 1000 + i));
  const auto descriptors = [] { return LocalFileSystem().List("/proc/self/fd").size(); };
  const size_t before = descriptors();
  Start();
  while (std::holds_alternative<SourceOperator::More>(scan_->Poll(log_))) {
    ASSERT_LE(descriptors(), before + 16);
  }
  std::erase_if(log_.events, [](const std::string& event) { return event.starts_with('W'); });
  EXPECT_EQ(std::set(log_.events.begin(), log_.events.end()).size(), 400);
  EXPECT_EQ(log_.events.size(), 400);
}

TEST_F(ScanTest, NullTimeNamesTheSplit) {
  Put("times.csv", "1\n\"\"\n");
  Start();
  EXPECT_THAT(ErrorOf([&] { Run(); }),
              ::testing::AllOf(HasSubstr("times.csv"), HasSubstr("is NULL in row 2")));
}

TEST_F(ScanTest, WithoutSplitsItIsIdleAndEndsIfBounded) {
  Start(Strings{});
  EXPECT_TRUE(scan_->IsIdle());
  EXPECT_TRUE(std::holds_alternative<SourceOperator::Ended>(scan_->Poll(log_)));
  table_.options = {{"connector", "datagen"}};
  Start(Strings{});
  EXPECT_TRUE(scan_->IsIdle());
  EXPECT_TRUE(std::holds_alternative<SourceOperator::WaitUntil>(scan_->Poll(log_)));
}

TEST_F(ScanTest, IdleSplitStopsHoldingTheWatermark) {
  UseDatagen();
  settings_.Set("table.exec.source.idle-timeout", "300 ms");
  Start(2);
  EXPECT_THAT(Run(), ElementsAre("100"));
  clock_.Advance(Duration(299));
  EXPECT_THAT(Run(), IsEmpty());
  EXPECT_FALSE(scan_->IsIdle());
  clock_.Advance(Duration(1));
  EXPECT_THAT(Run(), ElementsAre("W90"));
  EXPECT_TRUE(scan_->IsIdle());
  clock_.Advance(Duration(700));
  EXPECT_THAT(Run(), ElementsAre("101", "W91"));
  EXPECT_FALSE(scan_->IsIdle());
}

TEST_F(ScanTest, AnEmptySplitThatGoesIdleLastStillFreesTheWatermark) {
  RegisterConnector(kSlow);
  table_.options = {{"connector", "slow"}};
  settings_.Set("table.exec.source.idle-timeout", "300 ms");
  Start();
  EXPECT_THAT(Run(), ElementsAre("100"));
  clock_.Advance(Duration(500));
  EXPECT_THAT(Run(), IsEmpty());
  clock_.Advance(Duration(500));
  EXPECT_THAT(Run(), ElementsAre("W90"));
  EXPECT_TRUE(scan_->IsIdle());
}

TEST_F(ScanTest, AFinderHoldsTheWatermarkUntilItHasLookedAndFindsEachSplitOnce) {
  table_.options["source.monitor-interval"] = "1 s";
  Start();
  EXPECT_FALSE(scan_->IsIdle());
  EXPECT_THAT(Run(), IsEmpty());
  EXPECT_TRUE(scan_->IsIdle());

  Put("a", "100\n");
  Start(Snapshot(*scan_, 1));
  scan_->Poll(log_);  // It has found the file, and read none of it.
  log_.events.clear();
  Start(Snapshot(*scan_, 2));
  EXPECT_THAT(Run(), ::testing::Contains("100").Times(1));
  Start(Snapshot(*scan_, 3));
  EXPECT_THAT(Run(), IsEmpty());
}

TEST_F(ScanTest, TheTablesIdleTimeoutReplacesTheSetting) {
  UseDatagen();
  settings_.Set("table.exec.source.idle-timeout", "300 ms");
  for (const int64_t timeout : {0, 500}) {
    watermark_options_.set_idle_timeout_ms(timeout);
    Start();
    Run();
    clock_.Advance(Duration(499));
    Run();
    EXPECT_FALSE(scan_->IsIdle());
    clock_.Advance(Duration(1));
    Run();
    EXPECT_EQ(scan_->IsIdle(), timeout == 500);
  }
}

TEST_F(ScanTest, WatermarkColumnFollowsEachRowWhereverBatchesEnd) {
  Put("a", "100\n120\n50\n130\n140\n");
  watermark_options_.set_as_column(true);
  for (const char* batch_rows : {"2", "100"}) {
    settings_.Set("pipeline.batch-rows", batch_rows);
    Start();
    Run();
    const ColumnPtr column = Concatenate(std::exchange(log_.last_columns, {}));
    EXPECT_TRUE(column->IsNull(0));
    const auto micros = column->Values<int64_t>().subspan(1);
    EXPECT_THAT(std::vector(micros.begin(), micros.end()),
                ElementsAre(90'000, 110'000, 110'000, 120'000));
  }
}

TEST_F(ScanTest, StallLongerThanTheIdleTimeoutIsNotIdleness) {
  UseDatagen();
  settings_.Set("table.exec.source.idle-timeout", "3 s");
  Start(2);
  Run();
  clock_.Advance(Duration(60'000));
  while (std::holds_alternative<SourceOperator::More>(scan_->Poll(log_))) {
    EXPECT_FALSE(scan_->IsIdle());
  }
  EXPECT_THAT(log_.events, ElementsAre("101", "W90", "102", "W91"));
}

class SinkTest : public TableOperatorTest {
 protected:
  void Start(const Strings& items = {}) {
    proto::Node node;
    *node.mutable_sink()->mutable_table() = ToProto(table_);
    sink_ = MakeSinkOperator(node, NewContext(items));
  }

  void Write(const std::string& row) { sink_->OnBatch(0, BatchOf(kMillis, {row}), log_); }

  // The contents of each file, or "hidden".
  Strings Files() const {
    Strings files;
    for (const auto& entry : LocalFileSystem().List(folder_.path())) {
      const bool hidden = entry.path.filename().string().starts_with('.');
      files.push_back(hidden ? "hidden" : ReadFile(LocalFileSystem(), entry.path));
    }
    return files;
  }

  std::unique_ptr<Operator> sink_;
};

TEST_F(SinkTest, CompletedCheckpointCoversEarlierOnesButNoLaterOne) {
  Start();
  for (const CheckpointId id : {1, 2, 3}) {
    Write(std::to_string(id));
    EXPECT_EQ(Snapshot(*sink_, id).size(), id);
  }
  sink_->OnCheckpointComplete(2);
  EXPECT_THAT(Files(), ElementsAre("hidden", "1\n", "2\n"));
  EXPECT_EQ(Snapshot(*sink_, 4).size(), 1);
}

TEST_F(SinkTest, RestoreCommitsItsCheckpointAndLaterDiscardsTheRest) {
  Start();
  Write("1");
  const Strings completed = Snapshot(*sink_, 1);
  Write("2");
  Snapshot(*sink_, 2);
  Start(completed);
  sink_->OnCheckpointComplete(1);
  EXPECT_THAT(Files(), ElementsAre("hidden", "1\n"));
  Write("2");
  Snapshot(*sink_, 3);
  sink_->OnCheckpointComplete(3);
  EXPECT_THAT(Files(), ElementsAre("1\n", "2\n"));
}

TEST_F(SinkTest, RefusesNullInANotNullColumn) {
  table_.columns[0].type = table_.columns[0].type.NotNull();
  Start();
  EXPECT_THAT(ErrorOf([&] { Write("NULL"); }), HasSubstr("column 'ms' of table 't' is NOT NULL"));
}

}  // namespace
}  // namespace weir::testing
