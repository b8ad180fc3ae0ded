#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <map>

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

// The parts of each state, by its id.
std::map<std::string, Names> StateOf(const std::string& script) {
  std::map<std::string, Names> state;
  for (const proto::Plan plan = testing::PlanOf(script); const proto::Node& node : plan.nodes()) {
    if (!node.has_state()) continue;
    state[node.state().id()] = {node.state().parts().begin(), node.state().parts().end()};
  }
  return state;
}

// The nodes of a job whose state the edited job would not find, or would ask more of.
Names Orphaned(const std::string& script, const Edit& edit) {
  const std::string edited = absl::StrReplaceAll(script, edit);
  EXPECT_NE(edited, script);
  const std::map<std::string, Names> after = StateOf(edited);
  Names orphaned;
  for (const proto::Plan plan = testing::PlanOf(script); const proto::Node& node : plan.nodes()) {
    const auto& stored = node.state().parts();
    const auto found = after.find(node.state().id());
    const bool fits =
        found != after.end() &&
        std::all_of(found->second.begin(), found->second.end(), [&](const auto& part) {
          return std::count(stored.begin(), stored.end(), part) > 0;
        });
    if (node.has_state() && !fits) orphaned.push_back(node.name());
  }
  return orphaned;
}

TEST(StateIdentityTest, SurvivesEditsThatLeaveTheStateRight) {
  for (const Edit& edit : std::vector<Edit>{
           {{"price > 10", "price > 20 AND item <> ''"}},
           {{" WHERE price > 10", ""}},
           {{"SUM(price) + COUNT(*)", "2 * COUNT(*) - SUM(price)"}},
           {{"SUM(price) + COUNT(*)", "COUNT(*)"}},
           {{"dear", "costly"}},
           {{"bidder, price, ts FROM", "bidder, price AS cost, ts FROM"},
            {"SUM(price)", "SUM(cost)"}},
           {{"(item STRING,", "(added DATE, item STRING,"}},
           {{"'private'", "'moved'"}, {"'5' SECOND", "'9' SECOND"}},
           {{"BEGIN", "BEGIN INSERT INTO two SELECT item, COUNT(*) FROM dear GROUP BY item;"}},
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
           {{{"n > 1", "n > 2"}}, {"FinalAggregate"}}}) {
    EXPECT_EQ(Orphaned(kJob, edit), orphaned) << edit[0].second;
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
