#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "tests/support/batches.h"
#include "tests/unit/taskmanager/operators/aggregate/pipeline.h"

namespace weir::testing {
namespace {

struct Row {
  int key;
  std::string value;
  int second;

  std::string Text(std::string_view kind) const {
    return fmt::format("{}|{}|{}|1970-01-01 00:00:{:02}|0", kind, key, value, second);
  }
  bool operator==(const Row&) const = default;
};

// What the changes leave, without the bounds of windows.
std::multiset<std::string> TableOf(const std::vector<std::string>& changes) {
  std::multiset<std::string> table;
  for (const std::string& change : changes) {
    const std::string row = change.substr(0, std::min(change.find("|1969"), change.find("|1970")));
    if (row.starts_with('-')) {
      EXPECT_EQ(table.erase(row.substr(3)), 1) << row;
    } else {
      table.insert(row.starts_with('+') ? row.substr(3) : row);
    }
  }
  return table;
}

// Adds the results of the groups with rows in [start, end).
void AddNaiveResults(const std::vector<Row>& rows, int start, int end, bool with_distinct,
                     std::multiset<std::string>& table) {
  std::map<int, std::vector<std::string>> groups;
  for (const Row& row : rows) {
    if (row.second >= start && row.second < end) groups[row.key].push_back(row.value);
  }
  for (const auto& [key, values] : groups) {
    std::map<std::string, int> counts;
    std::vector<std::string> distinct;
    for (const std::string& value : values) {
      if (++counts[value] == 1) distinct.push_back(value);
    }
    std::vector<std::string> bag;
    for (const auto& [value, count] : counts) bag.push_back(fmt::format("{}={}", value, count));
    table.insert(fmt::format("{}|{}|{}|{}|{{{}}}", key, values.front(), values.back(),
                             fmt::join(values, ","), fmt::join(bag, ", ")) +
                 (with_distinct ? fmt::format("|{}", fmt::join(distinct, ",")) : ""));
  }
}

// Without windows, and over hopping and cumulating ones; with and without retractions.
TEST(AggregateFunctions, ThoseThatKeepValuesMatchAModel) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const bool updates = seed % 2 == 1;
    const bool windowed = seed % 3 != 0;
    const bool hops = seed % 3 == 1;
    std::vector<std::string> calls = {"FIRST_VALUE", "LAST_VALUE", "LISTAGG", "COLLECT"};
    if (!updates) calls.emplace_back("LISTAGG DISTINCT");
    proto::Aggregation plan = PlanOf(calls, Type::String());
    plan.set_input_updates(updates);
    if (windowed) {
      plan.mutable_window()->set_kind(hops ? proto::Window::HOP : proto::Window::CUMULATE);
      plan.mutable_window()->set_step_ms(1000);
      plan.mutable_window()->set_size_ms(4000);
    }

    Pipeline pipeline(plan, {.memory = seed < 6 ? size_t{1} << 30 : size_t{48} << 10});
    std::vector<Row> live;
    for (int step = 0; step < 40; ++step) {
      std::vector<std::string> batch;
      for (unsigned left = 1 + random() % 30; left > 0; --left) {
        if (updates && !live.empty() && random() % 3 == 0) {
          const Row gone = live[random() % live.size()];
          live.erase(std::ranges::find(live, gone));  // The oldest of its kind.
          batch.push_back(gone.Text("-D"));
          continue;
        }
        live.push_back({static_cast<int>(random() % 20), std::string(1, "abcdef"[random() % 6]),
                        windowed ? static_cast<int>(random() % 4) : 0});
        batch.push_back(live.back().Text("+I"));
      }
      pipeline.Add(BatchOf(FromProto(plan.input()), batch));
      if (step % 15 == 14) pipeline.CheckpointAndRestore(1 + random() % 3);
    }
    pipeline.Watermark(kEndOfTime);

    std::multiset<std::string> expected;
    for (int end = 1; end <= (!windowed ? 1 : hops ? 7 : 4); ++end) {
      AddNaiveResults(live, end - 4, end, !updates, expected);
    }
    EXPECT_EQ(TableOf(pipeline.TakeRows()), expected);
  }
}

// Of one group. A change is like "+I|1.5".
std::string ResultOf(const std::vector<std::string>& calls, const Type& type,
                     const std::vector<std::string>& changes) {
  proto::Aggregation plan = PlanOf(calls, type);
  plan.set_input_updates(true);
  Pipeline pipeline(plan, {});
  for (const std::string& change : changes) {
    const Row row{.value = change.substr(3)};
    pipeline.Add(BatchOf(FromProto(plan.input()), {row.Text(change.substr(0, 2))}));
  }
  return TableOf(pipeline.TakeRows()).begin()->substr(2);
}

TEST(AggregateFunctions, ADistinctValueKeepsItsPlaceUntilItIsGone) {
  EXPECT_EQ(ResultOf({"LISTAGG DISTINCT"}, Type::String(), {"+I|a", "+I|b", "+I|a", "-D|a"}),
            "a,b");
  EXPECT_EQ(ResultOf({"LISTAGG DISTINCT"}, Type::String(), {"+I|a", "+I|b", "-D|a", "+I|a"}),
            "b,a");
}

TEST(AggregateFunctions, VarianceNeitherCancelsNorKeepsATrace) {
  const Type real(TypeId::kDouble);
  EXPECT_EQ(ResultOf({"VAR_POP", "STDDEV_SAMP"}, real,
                     {"+I|1000000001", "+I|1e300", "+I|NaN", "+I|1e-300", "+I|1000000002",
                      "+I|1000000003", "-D|1e300", "-D|NaN", "-D|1e-300"}),
            "0.6666666666666666|1.0");
  EXPECT_EQ(ResultOf({"STDDEV_POP"}, real, {"+I|1e300", "+I|-1e300"}), "1.0E300");
  EXPECT_EQ(ResultOf({"VAR_POP"}, Type(TypeId::kBigInt),
                     {"+I|9223372036854775807", "+I|9223372036854775803"}),
            "4");
}

}  // namespace
}  // namespace weir::testing
