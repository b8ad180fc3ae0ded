#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "common/data/batch_codec.h"
#include "common/data/type_proto.h"
#include "jobmanager/planner/explain.h"
#include "jobmanager/planner/plan_validation.h"
#include "tests/support/batches.h"
#include "tests/support/errors.h"
#include "tests/unit/jobmanager/planner/scripts.h"

namespace weir {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;
using testing::LastResult;
using testing::PlanOf;

const std::string kTable = "CREATE TABLE v0 (a BIGINT) WITH ('connector' = 'datagen');";

// Views v1 to v<count>. In `query`, {0} stands for the one before.
std::string ChainOfViews(std::string_view query, int count) {
  std::string script = kTable;
  for (int i = 1; i <= count; ++i) {
    script += fmt::format("CREATE VIEW v{} AS {};", i,
                          fmt::format(fmt::runtime(query), fmt::format("v{}", i - 1)));
  }
  return script + fmt::format("SELECT COUNT(DISTINCT a) FROM v{};", count);
}

// `pattern` applied to `text`, then to the result, and so on.
std::string Nested(std::string_view pattern, int depth, std::string text = "a") {
  while (depth-- > 0) text = fmt::format(fmt::runtime(pattern), text);
  return text;
}

TEST(SessionTest, SetOverridesAndResetRestoresTheInitialSettings) {
  Session session(
      Settings::From(Settings::Map{{"parallelism.default", "2"}, {"table.local-time-zone", "UTC"}}),
      "/jobs");
  const auto listed = [&](const std::string& script) {
    const auto rows = LastResult(session, "a.sql", script + "; SET;").rows();
    return testing::RowsOf(DecodeBatch(rows.batch(), FromProto(rows.columns())));
  };
  EXPECT_THAT(listed("SET 'Parallelism.Default' = '3'; SET 'execution.savepoint.path' = 'saved'"),
              ::testing::ElementsAre("execution.state-recovery.path|/jobs/saved",
                                     "parallelism.default|3", "table.local-time-zone|UTC"));
  EXPECT_THAT(listed("RESET"),
              ::testing::ElementsAre("parallelism.default|2", "table.local-time-zone|UTC"));
  EXPECT_THAT(LastResult(session, "a.sql", "SET 'pipeline.nam' = 'x'").notices(0),
              HasSubstr("did you mean 'pipeline.name'"));
}

TEST(SessionTest, APlanCarriesSettingsAndAbsolutePaths) {
  const proto::Plan plan = PlanOf(
      "SET 'pipeline.name' = 'report'; CREATE TABLE t (a INT) WITH ('connector' = 'filesystem', "
      "'path' = 'in.csv', 'format' = 'csv'); SELECT * FROM t");
  EXPECT_EQ(plan.name(), "report");
  EXPECT_EQ(plan.settings().at("pipeline.name"), "report");
  EXPECT_EQ(plan.nodes(0).scan().table().options().at("path"), "/jobs/in.csv");
}

TEST(SessionTest, AFailedStatementChangesNothingAndErrorsNameTheScriptAtFault) {
  Session session({}, "/jobs");
  const auto error_in = [&](const char* name, const char* script) {
    return ErrorOf([&] { LastResult(session, name, script); });
  };
  EXPECT_THAT(error_in("a.sql", "CREATE TABLE t WITH ('connector' = 'x') AS SELECT 1"),
              HasSubstr("'x'"));
  LastResult(session, "init.sql", "CREATE TABLE t (a INT)\nWITH ('connector' = 'y')");
  EXPECT_THAT(error_in("b.sql", "SELECT * FROM t"), ::testing::StartsWith("init.sql:2:7:"));
}

TEST(SessionTest, WhatIsUsedTwiceIsPlannedOnce) {
  for (const std::string& script :
       {ChainOfViews("SELECT a FROM {0} UNION ALL SELECT a + 1 FROM {0}", 60),
        ChainOfViews("SELECT a + a AS a FROM {0}", 60),
        ChainOfViews("SELECT COUNT(*) AS a FROM {0} GROUP BY a * a", 60),
        kTable + "SELECT MAX(a) FROM v0 GROUP BY " + Nested("NULLIF({}, 1)", 60),
        kTable + "SELECT " + Nested("CASE {} WHEN 1 THEN 2 WHEN 2 THEN 3 END", 60) +
            " FROM v0 GROUP BY a"}) {
    const proto::Plan plan = PlanOf(script);
    EXPECT_LT(plan.ByteSizeLong(), 100'000);
    EXPECT_LT(Explain(plan).size(), 200'000);
  }
}

TEST(SessionTest, TheDeepestPlanSurvivesJson) {
  const std::string deep_row = Nested("IF(a > 0, {}, NULL)", 100, Nested("ROW({})", 12));
  const proto::Plan plan =
      PlanOf(fmt::format("{} SELECT {}, {} FROM v0", kTable, Nested("{} + a", 250), deep_row));
  std::string json;
  proto::Plan read;
  ASSERT_TRUE(google::protobuf::util::MessageToJsonString(plan, &json).ok());
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(json, &read).ok());
  ValidatePlan(read);
  EXPECT_EQ(Explain(read), Explain(plan));
}

TEST(SessionTest, RefusesPlansPastTheLimits) {
  std::string chain = "WITH w0 AS (TABLE v0)";
  for (int i = 1; i < 1100; ++i) chain += fmt::format(", w{} AS (TABLE w{})", i, i - 1);
  for (const auto& [script, message] : std::vector<std::pair<std::string, std::string>>{
           {ChainOfViews("SELECT a FROM {0}", 260), "nested more than 256 levels"},
           {ChainOfViews("SELECT x.a FROM {0} x, v0 y, v0 z", 100), "nested more than 256 levels"},
           {ChainOfViews("SELECT ROW(a, a) AS a FROM {0}", 40), "more than 4096 columns or fields"},
           {ChainOfViews("SELECT ROW(a) AS a FROM {0}", 40), "nested more than 12 levels"},
           {kTable + Nested("SELECT *, * FROM ({})", 40, "TABLE v0"), "4096 columns"},
           {kTable + chain + " TABLE w1099", "chains more than 1024 operators"}}) {
    EXPECT_THAT(ErrorOf([&] { PlanOf(script); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace weir
