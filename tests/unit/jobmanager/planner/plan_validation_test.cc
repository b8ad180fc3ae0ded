#include "jobmanager/planner/plan_validation.h"

#include <gmock/gmock.h>

#include <functional>

#include "tests/support/errors.h"
#include "tests/unit/jobmanager/planner/scripts.h"

namespace weir {
namespace {

using ::testing::HasSubstr;

// A valid plan with its nodes at hand.
struct Parts {
  proto::Plan plan = testing::PlanOf(R"(
    CREATE TABLE t (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
    WITH ('connector' = 'datagen');
    CREATE TABLE sink WITH ('connector' = 'print') AS
    SELECT k, SUM(v) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR) WHERE v > 0 GROUP BY k;)");
  proto::Node& scan = *plan.mutable_nodes(0);
  proto::Node& assign = *plan.mutable_nodes(1);
  proto::Node& calc = *plan.mutable_nodes(2);
  proto::Node& partial = *plan.mutable_nodes(3);
  proto::Node& merging = *plan.mutable_nodes(4);
  proto::Node& sink = *plan.mutable_nodes(5);
  proto::Aggregation& first_phase = *partial.mutable_partial_aggregate()->mutable_aggregation();
  proto::Aggregation& second_phase = *merging.mutable_final_aggregate()->mutable_aggregation();

  void InBothPhases(const std::function<void(proto::Aggregation&)>& edit) {
    edit(first_phase);
    edit(second_phase);
  }
};

#define EXPECT_REFUSED(edit, message)                                                   \
  do {                                                                                  \
    Parts p;                                                                            \
    (edit);                                                                             \
    EXPECT_THAT(testing::ErrorOf([&] { ValidatePlan(p.plan); }), HasSubstr((message))); \
  } while (false)

TEST(PlanValidationTest, ChecksTheGraph) {
  EXPECT_NO_THROW(ValidatePlan(Parts().plan));
  EXPECT_REFUSED(p.plan.set_format_version(99), "format version 99");
  EXPECT_REFUSED(p.plan.clear_nodes(), "this one has 0");
  EXPECT_REFUSED((*p.plan.mutable_settings())["parallelism.default"] = "0", "parallelism.default");
  EXPECT_REFUSED(p.calc.mutable_inputs(0)->set_node(2),
                 "node 2 'Calc' of the plan: its inputs must");
  EXPECT_REFUSED(p.calc.clear_inputs(), "wrong number of inputs");
  EXPECT_REFUSED(p.calc.clear_calc(), "no known operator");
  EXPECT_REFUSED(p.calc.set_parallelism(1'000'000), "parallelism is too high");
  EXPECT_REFUSED(p.plan.mutable_nodes()->RemoveLast(), "nothing reads its output");
  EXPECT_REFUSED(p.merging.mutable_inputs(0)->set_node(2), "followed by a FinalAggregate");
  EXPECT_REFUSED(p.sink.mutable_inputs(0)->set_node(3), "followed by a FinalAggregate");
}

TEST(PlanValidationTest, ChecksColumnsAndTypes) {
  EXPECT_REFUSED(p.calc.mutable_calc()->mutable_columns(0)->set_column(9), "column 9");
  EXPECT_REFUSED(p.calc.mutable_calc()->mutable_columns()->RemoveLast(), "should have 1");
  EXPECT_REFUSED(*p.calc.mutable_calc()->mutable_filter() = p.calc.calc().columns(0),
                 "not BOOLEAN");
  EXPECT_REFUSED(p.scan.mutable_output()->SwapElements(0, 1), "should be STRING");
  EXPECT_REFUSED(p.scan.mutable_scan()->mutable_read(0)->set_name("x"), "it reads 'x'");
  EXPECT_REFUSED(p.scan.mutable_scan()->mutable_table()->clear_options(), "connector");
  EXPECT_REFUSED(p.scan.mutable_scan()->mutable_watermark(), "event time must be a timestamp");
  EXPECT_REFUSED(p.assign.mutable_window_assign()->set_time_column(0), "must be a timestamp");
  EXPECT_REFUSED(p.assign.mutable_window_assign()->clear_window(), "positive interval");
  EXPECT_REFUSED(p.sink.mutable_sink()->mutable_table()->mutable_columns()->SwapElements(0, 1),
                 "of its table");
}

TEST(PlanValidationTest, ChecksAggregations) {
  EXPECT_REFUSED(p.first_phase.mutable_calls(0)->set_function("MAX"), "differs from");
  EXPECT_REFUSED(p.first_phase.set_keys(0, 7), "no column 7");
  EXPECT_REFUSED(p.first_phase.set_input_updates(true), "`input_updates` disagrees");
  EXPECT_REFUSED(p.InBothPhases([](auto& a) { a.mutable_calls(0)->set_function("X"); }),
                 "no aggregate");
  EXPECT_REFUSED(p.InBothPhases([](auto& a) { a.mutable_calls(0)->set_arguments(0, 0); }), "SUM");
  EXPECT_REFUSED(p.InBothPhases([](auto& a) { a.mutable_calls(0)->set_arguments(0, 7); }),
                 "column 7");
  EXPECT_REFUSED(p.merging.mutable_inputs(0)->clear_keys(), "not distributed by its keys");
}

TEST(PlanValidationTest, ChecksChangesAndState) {
  EXPECT_REFUSED(p.merging.set_updates(false), "`updates` disagrees");
  EXPECT_REFUSED(p.sink.set_parallelism(3), "must not be rebalanced");
  EXPECT_REFUSED(p.scan.clear_state(), "no state id");
  EXPECT_REFUSED(*p.sink.mutable_state() = p.scan.state(), "another node has its state id");
  EXPECT_REFUSED(p.merging.mutable_state()->clear_parts(), "one part per call");
}

}  // namespace
}  // namespace weir
