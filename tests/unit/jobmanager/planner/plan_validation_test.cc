#include "jobmanager/planner/plan_validation.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <random>

#include "jobmanager/planner/explain.h"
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
    SELECT k, SUM(v) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR) WHERE 9 / v > 0 GROUP BY k;)");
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

// One with every other operator.
struct WindowParts {
  static const proto::Plan& Valid() {
    static const proto::Plan kPlan = testing::PlanOf(R"(
      SET 'table.exec.late-rows.path' = 'late';
      SET 'table.exec.emit.early-fire.enabled' = 'true';
      SET 'table.exec.emit.early-fire.delay' = '1 s';
      CREATE TABLE t (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
      WITH visits AS (SELECT * FROM SESSION(TABLE t PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' HOUR)),
      best AS (SELECT * FROM visits QUALIFY RANK() OVER (PARTITION BY window_start, window_end ORDER BY v) = 1)
      SELECT COUNT(DISTINCT a.v) FROM visits a JOIN best b
      ON a.k = b.k AND a.window_start = b.window_start AND a.window_end = b.window_end AND a.v > b.v
      GROUP BY a.window_start, a.window_end, ROLLUP (a.k)
      UNION ALL SELECT COUNT(CURRENT_WATERMARK(ts)) FROM t GROUP BY k, SESSION(ts, INTERVAL '1' HOUR);)");
    return kPlan;
  }

  proto::Node& Find(proto::Node::OperatorCase kind) {
    return *std::ranges::find(*plan.mutable_nodes(), kind, &proto::Node::operator_case);
  }

  proto::Plan plan = Valid();
  proto::Node& assign = Find(proto::Node::kWindowAssign);
  proto::Node& rank = Find(proto::Node::kWindowRank);
  proto::Node& join = Find(proto::Node::kWindowJoin);
  proto::Node& expand = Find(proto::Node::kExpand);
  proto::Node& spread = Find(proto::Node::kSpreadDistinct);
  proto::Node& sessions = Find(proto::Node::kSessionAggregate);
  proto::Aggregation& counting = *spread.mutable_spread_distinct()->mutable_aggregation();
};

#define EXPECT_REFUSED(edit, message) EXPECT_REFUSED_IN(Parts, edit, message)
#define EXPECT_WINDOWS_REFUSED(edit, message) EXPECT_REFUSED_IN(WindowParts, edit, message)
#define EXPECT_REFUSED_IN(Fixture, edit, message)                                       \
  do {                                                                                  \
    Fixture p;                                                                          \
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

TEST(PlanValidationTest, ChecksOperatorsThatHoldRows) {
  EXPECT_WINDOWS_REFUSED(p.assign.mutable_window_assign()->mutable_window()->set_size_ms(0),
                         "gap of SESSION");
  EXPECT_WINDOWS_REFUSED(
      p.assign.mutable_window_assign()->mutable_window()->set_time_base(proto::PROCESSING),
      "processing time is a TIMESTAMP_LTZ");
  EXPECT_WINDOWS_REFUSED(p.assign.mutable_window_assign()->clear_partition_keys(),
                         "not distributed");
  EXPECT_WINDOWS_REFUSED(p.assign.mutable_state()->clear_parts(), "one part per input column");
  EXPECT_WINDOWS_REFUSED(p.rank.mutable_window_rank()->set_first_rank(0), "its ranks");
  EXPECT_WINDOWS_REFUSED(p.rank.mutable_window_rank()->set_window_end(0), "a window's end");
  EXPECT_WINDOWS_REFUSED(p.rank.mutable_window_rank()->mutable_order(0)->set_column(70),
                         "no column 70");
  EXPECT_WINDOWS_REFUSED(p.rank.mutable_window_rank()->set_time_base(proto::PROCESSING),
                         "in event time");
  EXPECT_WINDOWS_REFUSED(p.join.mutable_inputs()->RemoveLast(), "wrong number of inputs");
  EXPECT_WINDOWS_REFUSED(p.join.mutable_window_join()->mutable_keys(0)->set_right(1),
                         "its right keys");
  EXPECT_WINDOWS_REFUSED(p.join.mutable_inputs(1)->mutable_keys()->SwapElements(0, 1),
                         "not distributed");
  EXPECT_WINDOWS_REFUSED(p.join.mutable_window_join()->set_kind(proto::WindowJoin::SEMI),
                         "its output has");
}

TEST(PlanValidationTest, ChecksStagesCopiesAndLateRows) {
  EXPECT_WINDOWS_REFUSED(p.expand.mutable_expand()->clear_projections(), "no projection");
  EXPECT_WINDOWS_REFUSED(p.expand.mutable_expand()->mutable_projections(1)->clear_columns(),
                         "a projection has 0");
  EXPECT_WINDOWS_REFUSED(p.counting.mutable_calls(0)->set_distinct(false), "only COUNT(DISTINCT)");
  EXPECT_WINDOWS_REFUSED(p.counting.mutable_calls(0)->set_spread(false), "spread calls need");
  EXPECT_WINDOWS_REFUSED(p.counting.set_copy_column(70), "no column 70");
  EXPECT_WINDOWS_REFUSED(p.counting.mutable_firing()->set_early_delay_ms(-1),
                         "delay of early firing");
  EXPECT_WINDOWS_REFUSED(p.spread.mutable_inputs(0)->mutable_keys()->RemoveLast(),
                         "not distributed");
  EXPECT_WINDOWS_REFUSED(
      p.sessions.mutable_session_aggregate()->mutable_aggregation()->clear_keys(),
      "include its partition keys");
  EXPECT_WINDOWS_REFUSED(p.rank.set_keeps_late_rows(false), "keeps no late rows");
  EXPECT_WINDOWS_REFUSED(p.expand.set_keeps_late_rows(true), "no late rows to keep");
}

// Clears a field, or sets a number or a flag, somewhere within `message`.
void Damage(google::protobuf::Message& message, std::mt19937& random) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& fields = *message.GetReflection();
  std::vector<const Field*> present;
  fields.ListFields(message, &present);
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (type.field_count() == 0) return;
  present.push_back(type.field(static_cast<int>(random() % type.field_count())));
  const Field* field = present[random() % present.size()];
  const int size = field->is_repeated() ? fields.FieldSize(message, field) : 0;
  const int element = size == 0 ? 0 : static_cast<int>(random() % size);
  const auto number = static_cast<int>(random() % 12) - 1;
  if (random() % 8 == 0 || field->is_map() || (field->is_repeated() && size == 0)) {
    fields.ClearField(&message, field);
  } else if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
    Damage(size > 0 ? *fields.MutableRepeatedMessage(&message, field, element)
                    : *fields.MutableMessage(&message, field),
           random);
  } else if (field->cpp_type() == Field::CPPTYPE_UINT32 && size > 0) {
    fields.SetRepeatedUInt32(&message, field, element, number);
  } else if (field->cpp_type() == Field::CPPTYPE_UINT32) {
    fields.SetUInt32(&message, field, number);
  } else if (field->cpp_type() == Field::CPPTYPE_INT64) {
    fields.SetInt64(&message, field, number);
  } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
    fields.SetEnumValue(&message, field, number);
  } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
    fields.SetBool(&message, field, !fields.GetBool(message, field));
  }
}

TEST(PlanValidationTest, ADamagedPlanIsRefusedOrCanBeExplained) {
  constexpr int kPlans = 3000;
  int refused = 0;
  for (int seed = 0; seed < kPlans; ++seed) {
    std::mt19937 random(seed);
    proto::Plan plan = WindowParts::Valid();
    Damage(*plan.mutable_nodes(seed % plan.nodes_size()), random);
    try {
      ValidatePlan(plan);
    } catch (const Error& error) {
      ASSERT_NE(error.code(), ErrorCode::kInternal) << error.what() << " with seed " << seed;
      ++refused;
      continue;
    }
    ASSERT_FALSE(Explain(plan).empty());
  }
  EXPECT_GT(refused, kPlans / 4);
}

}  // namespace
}  // namespace weir
