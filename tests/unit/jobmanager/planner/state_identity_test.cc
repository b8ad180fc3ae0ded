#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <map>

#include "jobmanager/checkpoints/state_matching.h"
#include "tests/unit/jobmanager/planner/scripts.h"

namespace weir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Edit = std::vector<std::pair<std::string, std::string>>;
using Names = std::vector<std::string>;

const std::string kJob = R"(
  CREATE TABLE bids (item STRING, bidder INT, price INT, ts TIMESTAMP(3),
    WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
  WITH ('connector' = 'filesystem', 'path' = 'private', 'format' = 'csv');
  CREATE TABLE one (a STRING, b BIGINT) WITH ('connector' = 'print');
  CREATE TABLE two (a STRING, b BIGINT) WITH ('connector' = 'print');
  CREATE VIEW dear AS SELECT item, bidder, price, ts FROM bids WHERE price > 10;
  EXECUTE STATEMENT SET BEGIN
  INSERT INTO one SELECT item, SUM(price) + COUNT(*)
    FROM TUMBLE(TABLE dear, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end, item;
  INSERT INTO two SELECT 'all', MAX(n)
    FROM (SELECT COUNT(*) AS n FROM dear GROUP BY bidder) WHERE n > 1;
  END;)";

const std::string kRowsJob = R"(
  CREATE TABLE bids (item STRING, bidder INT, price INT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'filesystem', 'path' = 'private', 'format' = 'json');
  CREATE TABLE one (a STRING, b BIGINT) WITH ('connector' = 'print');
  CREATE VIEW dear AS SELECT * FROM bids WHERE price > 10;
  CREATE VIEW hours AS SELECT * FROM TUMBLE(TABLE dear, DESCRIPTOR(ts), INTERVAL '1' HOUR);
  SET 'table.local-time-zone' = 'Asia/Tokyo';
  EXECUTE STATEMENT SET BEGIN
  INSERT INTO one SELECT item, 1 FROM hours
    QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price DESC) <= 3;
  INSERT INTO one SELECT a.item, b.price FROM hours a JOIN hours b
    ON a.window_start = b.window_start AND a.window_end = b.window_end AND a.bidder = b.bidder;
  INSERT INTO one SELECT 'session', price
    FROM SESSION(TABLE dear PARTITION BY item, DESCRIPTOR(ts), INTERVAL '5' MINUTE);
  INSERT INTO one SELECT 'hour', COUNT(DISTINCT bidder) + MAX(price) FROM hours GROUP BY window_start, window_end;
  END;)";

// The parts of each state, by the first step of its id.
std::map<std::string, Names> StateOf(const std::string& script) {
  std::map<std::string, Names> state;
  for (const proto::Plan plan = testing::PlanOf(script); const proto::Node& node : plan.nodes()) {
    const std::string& id = node.state().id();
    if (node.has_state())
      state[id.substr(0, id.find('/'))] = {node.state().parts().begin(),
                                           node.state().parts().end()};
  }
  return state;
}

proto::CheckpointMetadata SavepointOf(const proto::Plan& plan) {
  proto::CheckpointMetadata savepoint;
  for (const proto::Node& node : plan.nodes()) {
    if (!node.has_state()) continue;
    proto::OperatorSnapshot& stored = *savepoint.add_operators();
    *stored.mutable_identity() = node.state();
    stored.set_role(node.has_scan()   ? stored.SOURCE
                    : node.has_sink() ? stored.SINK
                                      : stored.TRANSFORM);
  }
  return savepoint;
}

// The nodes of a job whose state is lost to the edited job, so that the restore is refused.
Names Orphaned(const std::string& script, const Edit& edit) {
  const std::string edited = absl::StrReplaceAll(script, edit);
  EXPECT_NE(edited, script);
  const proto::Plan plan = testing::PlanOf(script);
  const proto::CheckpointMetadata savepoint = SavepointOf(plan);
  Names names;
  for (const proto::Node& node : plan.nodes()) {
    if (!node.has_state()) continue;
    names.push_back(node.state().auxiliary() || node.has_sink() ? "" : node.name());
  }
  const StateMatch match = MatchState(testing::PlanOf(edited), savepoint, false);
  for (const auto& [node, stored] : match.kept) {
    for (int i = 0; i < savepoint.operators_size(); ++i) {
      if (stored == &savepoint.operators(i)) names[i].clear();
    }
  }
  std::erase(names, "");
  EXPECT_EQ(match.report.refusal().empty(), names.empty()) << match.report.refusal();
  return names;
}

TEST(StateIdentityTest, SurvivesEditsThatLeaveTheStateRight) {
  for (const Edit& edit : std::vector<Edit>{
           {{"price > 10", "price > 20 AND item <> ''"}},
           {{" WHERE price > 10", ""}},
           {{"SUM(price) + COUNT(*)", "2 * COUNT(*) - SUM(price)"}},
           {{"SUM(price) + COUNT(*)", "COUNT(*)"}},
           {{"dear", "costly"}},
           {{" one ", " other "}},
           {{"price > 10", "price > 20"},
            {"EXECUTE", "CREATE TABLE added (b BIGINT) WITH ('connector' = 'print'); EXECUTE"},
            {"BEGIN", "BEGIN INSERT INTO added SELECT COUNT(*) FROM bids GROUP BY bidder;"}},
           {{"bidder, price, ts FROM", "bidder, price AS cost, ts FROM"},
            {"SUM(price)", "SUM(cost)"}},
           {{"(item STRING,", "(added DATE, item STRING,"}},
           {{"'private'", "'moved'"}, {"'5' SECOND", "'9' SECOND"}},
           {{"BEGIN", "BEGIN INSERT INTO two SELECT item, COUNT(*) FROM dear GROUP BY item;"}},
           {{"BEGIN", "BEGIN INSERT INTO one SELECT 'few', COUNT(*) FROM bids GROUP BY bidder;"}},
           {{"FROM TUMBLE(TABLE dear, DESCRIPTOR(ts), INTERVAL '1' HOUR)", "FROM dear"},
            {"window_start, window_end", "TUMBLE(ts, INTERVAL '60' MINUTE)"}},
           {{"EXECUTE", "SET 'table.optimizer.agg-phase-strategy' = 'ONE_PHASE'; EXECUTE"}}}) {
    EXPECT_THAT(Orphaned(kJob, edit), IsEmpty()) << edit[0].second;
  }
}

TEST(StateIdentityTest, ChangesWithWhatTheStateMeans) {
  const std::string hourly = "FinalAggregate(TUMBLE, item)";
  const Names chained = {"FinalAggregate(bidder)", "FinalAggregate"};
  for (const auto& [edit, orphaned] : std::vector<std::pair<Edit, Names>>{
           {{{"'1' HOUR", "'2' HOUR"}}, {hourly}},
           {{{"'1' HOUR", "'1' HOUR, INTERVAL '1' MINUTE"}}, {hourly}},
           {{{"SUM(price)", "SUM(bidder)"}}, {hourly}},
           {{{"SUM(price)", "SUM(DISTINCT price)"}}, {hourly}},
           {{{"SUM(price)", "SUM(price) FILTER (WHERE bidder > 1)"}}, {hourly}},
           {{{"price, ts FROM", "price * 2 AS price, ts FROM"}}, {hourly}},
           {{{"price INT", "price BIGINT"}}, {hourly}},
           {{{"bidder INT", "bidder BIGINT"}}, chained},
           {{{"GROUP BY bidder", "GROUP BY price"}}, chained},
           {{{"price > 10", "price > 20"}, {" one ", " other "}}, {hourly}},
           {{{"n > 1", "n > 2"}}, {"FinalAggregate"}}}) {
    EXPECT_EQ(Orphaned(kJob, edit), orphaned) << edit[0].second;
  }
}

TEST(StateIdentityTest, StoredRowsSurviveEditsThatAskNoMoreOfThem) {
  for (const Edit& edit :
       std::vector<Edit>{{{"price > 10", "price > 20"}},
                         {{"hours", "slots"}},
                         {{"(item STRING,", "(added DATE, item STRING,"}},
                         {{"SELECT item, 1", "SELECT 'top', price"}},
                         {{"<= 3", "BETWEEN 2 AND 3"}},
                         {{"a.bidder = b.bidder", "a.bidder = b.bidder AND b.price > a.bidder"}},
                         {{"COUNT(DISTINCT bidder) + ", ""}},
                         {{"EXECUTE", "SET 'table.exec.late-rows.path' = 'late'; EXECUTE"}}}) {
    EXPECT_THAT(Orphaned(kRowsJob, edit), IsEmpty()) << edit[0].second;
  }
  EXPECT_THAT(Orphaned("SET 'table.exec.late-rows.path' = 'late';" + kRowsJob,
                       {{"EXECUTE", "RESET 'table.exec.late-rows.path'; EXECUTE"}}),
              IsEmpty());
}

const std::string kRank = "WindowRank(window_start)";
const std::string kJoin = "WindowJoin(INNER, window_start, bidder)";
const std::string kSessions = "WindowAssign(SESSION, item)";
const std::string kCounts = "FinalAggregate(TUMBLE)";

TEST(StateIdentityTest, StoredRowsAreRefusedWhereTheyWouldGiveWrongResults) {
  for (const auto& [edit, orphaned] : std::vector<std::pair<Edit, Names>>{
           {{{"SELECT item, 1", "SELECT item, bidder"}}, {kRank}},
           {{{"<= 3", "<= 4"}}, {kRank}},
           {{{"price DESC", "price"}}, {kRank}},
           {{{"a.item, b.price", "a.item, a.price"}}, {kJoin}},
           {{{"a JOIN", "a LEFT JOIN"}}, {kJoin}},
           {{{"= b.bidder", "= b.price"}}, {kJoin}},
           {{{"'session', price", "'session', bidder"}}, {kSessions}},
           {{{"PARTITION BY item", "PARTITION BY (item, price)"}}, {kSessions}},
           {{{"EXECUTE", "SET 'table.optimizer.distinct-agg.split.enabled' = 'false'; EXECUTE"}},
            {kCounts}},
           {{{"EXECUTE",
              "SET 'table.exec.emit.early-fire.enabled' = 'true'; SET "
              "'table.exec.emit.early-fire.delay' = '0 s'; EXECUTE"}},
            {kCounts}},
           {{{"Asia/Tokyo", "Asia/Kolkata"}}, {kRank, kJoin, kSessions, kCounts}},
           {{{"'json'", "'debezium-json'"}}, {kRank, kJoin, kSessions, kCounts}}}) {
    EXPECT_EQ(Orphaned(kRowsJob, edit), orphaned) << edit[0].second;
  }
}

TEST(StateIdentityTest, TheSpreadCountDoesNotDependOnTheOrderOfCalls) {
  const std::string job = absl::StrReplaceAll(kRowsJob, {{"MAX(price)", "COUNT(DISTINCT price)"}});
  EXPECT_THAT(
      Orphaned(job, {{"DISTINCT bidder", "DISTINCT price"}, {"DISTINCT price", "DISTINCT bidder"}}),
      IsEmpty());
}

TEST(StateIdentityTest, RetractionsMustFindWhatWasStored) {
  const std::string job = absl::StrReplaceAll(kRowsJob, {{"'json'", "'debezium-json'"}});
  EXPECT_THAT(Orphaned(job, {{"price > 10", "price > 20"}}),
              ElementsAre(kRank, kJoin, kSessions, kCounts));
  EXPECT_THAT(Orphaned(job, {{"SELECT item, 1", "SELECT 'top', 1"}}), ElementsAre(kRank));
}

TEST(StateIdentityTest, NewOperatorMustNotGetRetractionsOfEarlierRows) {
  const auto refusal = [](const std::string& job, const std::string& added, bool allow_loss) {
    const std::string edited =
        absl::StrReplaceAll(job, {{"END;", "INSERT INTO one " + added + "; END;"}});
    return MatchState(testing::PlanOf(edited), SavepointOf(testing::PlanOf(job)), allow_loss)
        .report.refusal();
  };
  const std::string counts = " FROM (SELECT COUNT(*) AS n FROM dear GROUP BY bidder)";
  for (const std::string call : {"SUM(n)", "COUNT(DISTINCT n)"}) {
    const std::string added = "SELECT 'odd', " + call + counts + " WHERE n > 2";
    EXPECT_THAT(refusal(kJob, added, false), HasSubstr("its input will retract rows"));
    EXPECT_THAT(refusal(kJob, added, true), IsEmpty());
  }
  EXPECT_THAT(refusal(kJob, "SELECT 'each', n" + counts, false), IsEmpty());

  const std::string chain = "SELECT 'top', MAX(n) FROM (SELECT COUNT(*) n FROM bids GROUP BY item)";
  EXPECT_THAT(refusal(kJob, chain, false), IsEmpty());
  EXPECT_THAT(refusal(absl::StrReplaceAll(kJob, {{"'csv'", "'debezium-json'"}}), chain, false),
              HasSubstr("aggregation of CHANGES(bids) by bids.item starts empty"));
}

TEST(StateIdentityTest, UtcIsOneZoneByAnyName) {
  const std::string job = absl::StrReplaceAll(kRowsJob, {{"Asia/Tokyo", "UTC"}});
  for (const std::string name : {"Etc/UTC", "GMT", "GMT+00:00"}) {
    EXPECT_THAT(Orphaned(job, {{"UTC", name}}), IsEmpty()) << name;
  }
}

TEST(StateIdentityTest, TiesAreBrokenByMeaningAndNotByPosition) {
  const std::string tables = kJob.substr(0, kJob.find("EXECUTE")) + "BEGIN STATEMENT SET;";
  const std::string by_item = "SELECT item, SUM(price) FROM bids GROUP BY item;";
  for (const std::string other : {"one SELECT item, SUM(price) FROM dear GROUP BY item;",
                                  "two SELECT item, SUM(bidder) FROM bids GROUP BY item;",
                                  "one SELECT item, SUM(bidder) FROM bids GROUP BY item;"}) {
    const auto ids = [&](const std::string& first, const std::string& second) {
      const proto::Plan plan =
          testing::PlanOf(tables + "INSERT INTO " + first + "INSERT INTO " + second + "END;");
      Names found;
      for (const proto::Node& node : plan.nodes()) {
        if (node.has_final_aggregate()) found.push_back(node.state().id());
      }
      return found;
    };
    const Names forward = ids("one " + by_item, other);
    ASSERT_EQ(forward.size(), 2);
    EXPECT_THAT(ids(other, "one " + by_item), ElementsAre(forward[1], forward[0]));
  }
}

TEST(StateIdentityTest, HoldsNoOptions) {
  for (const proto::Plan plan = testing::PlanOf(kJob); const proto::Node& node : plan.nodes()) {
    EXPECT_THAT(node.state().SerializeAsString() + node.name(), Not(HasSubstr("private")));
  }
}

// Savepoints hold these, so they must never change.
TEST(StateIdentityTest, IsSpelledAsInEarlierReleases) {
  const std::map<std::string, Names> stored = {
      {"aggregate:708ef0f93336857ae590f5362707d753", {"COUNT()"}},
      {"aggregate:a7bf278d80d1ac0ff9568038ec640cee", {"SUM(`bids`.`price` INT)", "COUNT()"}},
      {"aggregate:fbe61e601c88b7c99996c796d9b080af", {"MAX(COUNT() BIGINT)"}},
      {"sink:print:`one`", {}},
      {"sink:print:`two`", {}},
      {"source:filesystem:`bids`", {}}};
  EXPECT_EQ(StateOf(kJob), stored);
}

}  // namespace
}  // namespace weir
