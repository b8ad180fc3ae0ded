#include <gmock/gmock.h>

#include <set>

#include "tests/support/batches.h"
#include "tests/unit/taskmanager/operators/aggregate/pipeline.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Type kBigInt(TypeId::kBigInt);

Batch RowsFor(const proto::Aggregation& plan, std::vector<std::string> rows) {
  for (std::string& row : rows) row += "|1970-01-01 00:00:00|0";
  return BatchOf(FromProto(plan.input()), rows);
}

TEST(Aggregate, AWindowLargerThanABatchIsEmittedWhole) {
  proto::Aggregation plan = PlanOf({"COUNT DISTINCT"});
  plan.mutable_window()->set_kind(proto::Window::CUMULATE);
  plan.mutable_window()->set_step_ms(10);
  plan.mutable_window()->set_size_ms(20);
  Pipeline pipeline(plan, {.memory = 1 << 20});
  std::vector<std::string> rows;
  for (int i = 0; i < 10'000; ++i) rows.push_back(fmt::format("{}|{}", i / 2, i));
  pipeline.Add(RowsFor(plan, rows));
  pipeline.Watermark(kEndOfTime);
  const std::vector<std::string> results = pipeline.TakeRows();
  EXPECT_EQ(std::set(results.begin(), results.end()).size(), 10'000);
  EXPECT_THAT(results, ::testing::Each(HasSubstr("|2|1970")));
}

TEST(Aggregate, CallsMayBeDroppedAndReorderedAcrossARestore) {
  const proto::Aggregation plan = PlanOf({"SUM", "MAX", "COUNT DISTINCT"});
  const proto::Aggregation edited = PlanOf({"COUNT DISTINCT", "SUM"});
  Pipeline pipeline(plan, {});
  pipeline.Add(RowsFor(plan, {"1|5", "1|7"}));
  pipeline.CheckpointAndRestore(2, &edited);
  pipeline.Add(RowsFor(plan, {"1|5", "1|1"}));
  EXPECT_THAT(pipeline.TakeRows(), ElementsAre("1|12|7|2", "-U|1|2|12", "+U|1|3|18"));
}

std::string LastResult(const std::vector<std::string>& calls, const Type& type,
                       const std::vector<std::string>& rows) {
  proto::Aggregation plan = PlanOf(calls, type);
  plan.set_input_updates(rows.back().starts_with("-D"));
  Pipeline pipeline(plan, {});
  pipeline.Add(RowsFor(plan, rows));
  return pipeline.TakeRows().back();
}

TEST(Aggregate, OnlyTheResultMustFit) {
  const std::string most(38, '9');
  EXPECT_EQ(LastResult({"SUM"}, Type::Decimal(38, 0),
                       {"1|" + most, "1|" + most, "1|" + most, "1|-" + most, "1|-" + most}),
            "1|" + most);
  EXPECT_EQ(LastResult({"AVG"}, kBigInt, {"1|9223372036854775807", "1|9223372036854775805"}),
            "1|9223372036854775806");
  EXPECT_THAT(
      [] {
        LastResult({"SUM"}, Type(TypeId::kInt), {"1|2147483647", "1|1"});
      },
      ThrowsMessage<Error>(HasSubstr("SUM: the sum 2147483648 overflows INT; CAST")));
}

TEST(Aggregate, MeansTruncateIntegersAndRoundDecimals) {
  EXPECT_EQ(LastResult({"AVG"}, kBigInt, {"1|-1", "1|-2"}), "1|-1");
  EXPECT_EQ(LastResult({"AVG"}, Type::Decimal(5, 2), {"1|-1", "1|-1", "1|0"}), "1|-0.666667");
}

TEST(Aggregate, ARetractedFloatLeavesNoTrace) {
  EXPECT_EQ(LastResult({"SUM", "MAX"}, Type(TypeId::kDouble),
                       {"1|1e30", "1|1.5", "1|NaN", "-D|1|1e30", "-D|1|NaN"}),
            "1|1.5|1.5");
}

TEST(Aggregate, ExtremesOfLongStrings) {
  const std::string a(200, 'a');
  EXPECT_EQ(LastResult({"MIN", "MAX"}, Type::String(), {"1|" + a, "1|", "1|NULL"}), "1||" + a);
  EXPECT_EQ(LastResult({"MAX"}, Type::String(), {"1|" + a, "1|a", "1|b", "-D|1|b"}), "1|" + a);
}

}  // namespace
}  // namespace weir::testing
