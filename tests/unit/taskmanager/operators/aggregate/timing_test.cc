// When windows emit: by the clock, early, late, and in a zone whose clocks change.

#include <gmock/gmock.h>

#include "tests/support/batches.h"
#include "tests/unit/taskmanager/operators/aggregate/pipeline.h"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Sums the values of one key over tumbling windows.
class Timing : public ::testing::Test {
 protected:
  proto::Aggregation& Plan(Duration size, proto::TimeBase base, bool instants = false) {
    plan_.mutable_window()->set_size_ms(size.count());
    plan_.mutable_window()->set_time_base(base);
    if (instants) plan_.mutable_input(2)->mutable_type()->set_id(proto::Type::TIMESTAMP_LTZ);
    return plan_;
  }
  void Start(const Pipeline::Options& options = {}) { pipeline_.emplace(plan_, options); }

  void Add(int value, std::string_view time = "1970-01-01 00:00:01") {
    pipeline_->Add(BatchOf(FromProto(plan_.input()), {fmt::format("1|{}|{}|0", value, time)}));
  }
  std::vector<std::string> After(Duration time) {
    pipeline_->Sleep(time);
    return pipeline_->TakeRows();
  }
  std::vector<std::string> At(EventTime watermark) {
    pipeline_->Watermark(watermark);
    return pipeline_->TakeRows();
  }

  proto::Aggregation plan_ = PlanOf({"SUM"});
  std::optional<Pipeline> pipeline_;
};

TEST_F(Timing, ProcessingTimeFiresByTheClockAndAtTheEnd) {
  Plan(10s, proto::PROCESSING, true);
  Start({.zone = "Asia/Kolkata"});
  Add(1);
  EXPECT_THAT(At(EventTime(std::chrono::years(100))), IsEmpty());
  EXPECT_THAT(After(9999ms), IsEmpty());
  Add(2);
  EXPECT_THAT(After(1ms), ElementsAre(StartsWith("1|3|2024-03-01 05:30:00.000|")));
  Add(4);
  pipeline_->EndInput();
  EXPECT_THAT(After(0ms), ElementsAre(StartsWith("1|4|2024-03-01 05:30:10.000|")));
}

TEST_F(Timing, AWindowThatEndedWhileTheJobWasDownFiresOnce) {
  Plan(10s, proto::PROCESSING, true);
  Start();
  Add(1);
  pipeline_->CheckpointAndRestore(3);
  EXPECT_THAT(After(1h), ElementsAre(StartsWith("1|1|2024-03-01 00:00:00.000|")));
  pipeline_->CheckpointAndRestore(2);
  EXPECT_THAT(After(-1h), IsEmpty());
  Add(2);
  EXPECT_THAT(After(1h + 10s), ElementsAre(StartsWith("1|2|2024-03-01 01:00:00.000|")));
  EXPECT_EQ(pipeline_->late_rows(), 0);
}

TEST_F(Timing, EarlyAndLateResultsWaitForTheirDelays) {
  proto::Firing& firing = *Plan(10s, proto::WALL_CLOCK).mutable_firing();
  firing.set_early_delay_ms(100);
  firing.set_late_delay_ms(500);
  firing.set_allowed_lateness_ms(5000);
  Start();
  Add(1);
  EXPECT_THAT(After(99ms), IsEmpty());
  Add(2);
  EXPECT_THAT(After(1ms), ElementsAre(StartsWith("1|3|")));
  Add(0);
  EXPECT_THAT(After(100ms), IsEmpty());
  Add(4);
  EXPECT_THAT(At(EventTime(9999ms)), ElementsAre(StartsWith("-U|1|3|"), StartsWith("+U|1|7|")));
  EXPECT_THAT(After(1s), IsEmpty());

  Add(8);
  pipeline_->CheckpointAndRestore(2);
  EXPECT_THAT(After(499ms), IsEmpty());
  EXPECT_THAT(After(1ms), ElementsAre(StartsWith("-U|1|7|"), StartsWith("+U|1|15|")));
  Add(16);
  EXPECT_THAT(At(EventTime(14999ms)), ElementsAre(StartsWith("-U|1|15|"), StartsWith("+U|1|31|")));
  Add(32);
  EXPECT_THAT(After(1h), IsEmpty());
  EXPECT_EQ(pipeline_->late_rows(), 1);
}

TEST_F(Timing, AWindowInARepeatedHourClosesOnTheSecondPass) {
  Plan(30min, proto::INSTANT, true);
  Start({.zone = "Europe/Berlin"});
  const EventTime midnight = std::chrono::sys_days(std::chrono::year(2024) / 10 / 27);
  Add(1, "2024-10-27 00:10:00");
  EXPECT_THAT(At(midnight + 59min), IsEmpty());
  Add(2, "2024-10-27 01:10:00");
  EXPECT_THAT(At(midnight + 90min - 2ms), IsEmpty());
  EXPECT_THAT(At(midnight + 90min - 1ms),
              ElementsAre("1|3|2024-10-27 02:00:00.000|2024-10-27 02:30:00.000|"
                          "2024-10-27 01:29:59.999"));
}

TEST_F(Timing, ALateRowIsWrittenWithTheWatermarkOfBeforeARestore) {
  Plan(10s, proto::WALL_CLOCK);
  Start({.reads_rows = true});
  At(EventTime(12s));
  pipeline_->CheckpointAndRestore(2);
  Add(5);
  EXPECT_THAT(pipeline_->late_lines(),
              ElementsAre(R"({"operator":"Aggregate","watermark":"1970-01-01 00:00:12.000",)"
                          R"("kind":"+I","row":{"key":1,"value":5,)"
                          R"("time":"1970-01-01 00:00:01.000","bucket":0}})"));
}

}  // namespace
}  // namespace weir::testing
