#include <gmock/gmock.h>

#include <map>

#include "tests/unit/taskmanager/operators/operator_bench.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

enum { kPartition, kGroup, kValue, kTime };
const Schema kInput = {kNumberField, kNumberField, kNumberField, kTimeField};

void SetWindow(int64_t gap, proto::Window& window, proto::Node& node, size_t numbers) {
  window.set_kind(proto::Window::SESSION);
  window.set_size_ms(gap);
  Schema output(numbers, kNumberField);
  output.resize(numbers + 3, kTimeField);
  *node.mutable_output() = ToProto(output);
}

proto::Node AssignNode(int64_t gap) {
  proto::Node node;
  proto::WindowAssign& assign = *node.mutable_window_assign();
  SetWindow(gap, *assign.mutable_window(), node, kInput.size());
  assign.set_time_column(kTime);
  assign.add_partition_keys(kPartition);
  return node;
}

const std::vector<std::string> kCalls = {"SUM", "MAX", "COUNT DISTINCT", "LAST_VALUE"};

// Its output is the group, the partition, the calls and the window.
proto::Node AggregateNode(int64_t gap, const std::vector<std::string>& calls = {"SUM"}) {
  proto::Node node;
  node.mutable_session_aggregate()->add_partition_keys(kPartition);
  proto::Aggregation& plan = *node.mutable_session_aggregate()->mutable_aggregation();
  SetWindow(gap, *plan.mutable_window(), node, 2 + calls.size());
  *plan.mutable_input() = ToProto(kInput);
  plan.add_keys(kGroup);
  plan.add_keys(kPartition);
  plan.set_time_column(kTime);
  for (const std::string& text : calls) {
    proto::AggregateCall& call = *plan.add_calls();
    call.set_function(text.substr(0, text.find(' ')));
    call.set_distinct(text.ends_with("DISTINCT"));
    call.add_arguments(kValue);
    node.mutable_state()->add_parts(text);
  }
  return node;
}

proto::Aggregation& AggregationOf(proto::Node& node) {
  return *node.mutable_session_aggregate()->mutable_aggregation();
}

proto::Firing& FiringOf(proto::Node& node) {
  node.set_updates(true);
  return *AggregationOf(node).mutable_firing();
}

// Keeps the rows of all sessions that have not expired, and forms those anew for each question.
class NaiveSessions {
 public:
  NaiveSessions(int64_t gap, int64_t lateness, bool aggregates)
      : gap_(gap), lateness_(lateness), aggregates_(aggregates) {}

  void Apply(const Change& change) {
    if (change.retracts) {
      const auto found = std::ranges::find(rows_, change.row);
      found == rows_.end() ? void(++late_rows) : void(rows_.erase(found));
      return;
    }
    rows_.push_back(change.row);
    if (!HasExpired(BoundsOf(change.row))) return;
    rows_.pop_back();
    ++late_rows;
  }

  void Advance(int64_t watermark) {
    watermark_ = watermark;
    std::vector<Numbers> expired;
    std::vector<Numbers> kept;
    for (const Numbers& row : rows_) (HasExpired(BoundsOf(row)) ? expired : kept).push_back(row);
    AddResults(expired, final_);
    rows_ = kept;
  }

  const NumberTable& final() const { return final_; }
  NumberTable SoFar() const {
    NumberTable table = final_;
    AddResults(rows_, table);
    return table;
  }

  uint64_t late_rows = 0;

 private:
  using Bounds = std::pair<int64_t, int64_t>;

  bool HasExpired(Bounds bounds) const { return bounds.second - 1 + lateness_ <= watermark_; }

  Bounds BoundsOf(const Numbers& row) const {
    std::vector<int64_t> times;
    for (const Numbers& other : rows_) {
      if (other[kPartition] == row[kPartition]) times.push_back(*other[kTime]);
    }
    std::ranges::sort(times);
    auto first = std::ranges::find(times, *row[kTime]);
    auto last = first;
    while (first != times.begin() && first[0] - first[-1] <= gap_) --first;
    while (last + 1 != times.end() && last[1] - last[0] <= gap_) ++last;
    return {*first, *last + gap_};
  }

  void AddResults(const std::vector<Numbers>& rows, NumberTable& table) const {
    std::map<Numbers, std::vector<int64_t>> groups;
    for (Numbers row : rows) {
      const auto [start, end] = BoundsOf(row);
      auto& values = groups[{row[kGroup], row[kPartition], start, end, end - 1}];
      if (row[kValue]) values.push_back(*row[kValue]);
      row.insert(row.end(), {start, end, end - 1});
      if (!aggregates_) table.insert(row);
    }
    if (!aggregates_) return;
    for (const auto& [key, values] : groups) {
      Numbers results = {{}, {}, 0, {}};
      if (!values.empty()) {
        results = {std::reduce(values.begin(), values.end()), std::ranges::max(values),
                   std::ssize(std::set(values.begin(), values.end())), values.back()};
      }
      Numbers row = key;
      row.insert(row.begin() + 2, results.begin(), results.end());
      table.insert(row);
    }
  }

  const int64_t gap_;
  const int64_t lateness_;
  const bool aggregates_;
  std::vector<Numbers> rows_;  // In the order of their arrival.
  int64_t watermark_ = -1000;
  NumberTable final_;
};

enum class Mode { kAssign, kAggregate, kFireAtOnce, kFireWithDelays };

void CompareWithModel(Mode mode, unsigned seed) {
  SCOPED_TRACE(seed);
  Dice dice(seed);
  const int64_t gap = 2 + dice.Below(7);
  const bool updates = seed % 2 == 1;
  const bool fires = mode >= Mode::kFireAtOnce;
  const int64_t lateness = fires ? dice.Below(25) : 0;
  proto::Node node = mode == Mode::kAssign ? AssignNode(gap) : AggregateNode(gap, kCalls);
  if (mode != Mode::kAssign) AggregationOf(node).set_input_updates(updates);
  if (fires) {
    FiringOf(node).set_allowed_lateness_ms(lateness);
    FiringOf(node).set_late_delay_ms(mode == Mode::kFireAtOnce ? 0 : 30);
    if (mode == Mode::kFireAtOnce || dice.Below(2) == 0) {
      FiringOf(node).set_early_delay_ms(mode == Mode::kFireAtOnce ? 0 : 50);
    }
  }
  OperatorBench bench(node, {{kInput, {kPartition}, updates}},
                      seed % 5 == 0 ? kTinyBytes : kRoomyBytes);
  NaiveSessions model(gap, lateness, mode != Mode::kAssign);
  std::vector<Numbers> live;
  RunRandomly(
      dice, bench,
      [&](int64_t now) {
        std::vector<Change> changes;
        for (int64_t count = 1 + dice.Below(8); count > 0; --count) {
          const Numbers fresh = {dice.NullOrBelow(3), dice.Below(2), dice.NullOrBelow(5),
                                 now - dice.Below(35)};
          // Equal rows of a changelog share their arrival, which LAST_VALUE would show.
          if (updates && std::ranges::count(live, fresh) > 0) continue;
          model.Apply(changes.emplace_back(dice.Draw(fresh, updates, live)));
        }
        bench.Add(changes);
        bench.Wait(dice.Below(20));
        if (mode == Mode::kFireAtOnce && dice.Below(4) == 0) {
          ASSERT_EQ(bench.table(), model.SoFar());
        }
      },
      [&](int64_t watermark) {
        model.Advance(watermark);
        if (!fires) {
          ASSERT_EQ(bench.table(), model.final());
        }
      });
  EXPECT_EQ(bench.table(), model.final());
  EXPECT_EQ(bench.late_rows(), model.late_rows);
  // Only counters of arrivals stay, one per key group of each kind.
  EXPECT_LE(bench.StoredEntries(), 4 * (updates + (mode == Mode::kAssign)));
}

class SessionsMatchAModel : public ::testing::TestWithParam<Mode> {};

TEST_P(SessionsMatchAModel, OverRandomRows) {
  for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) CompareWithModel(GetParam(), seed);
}

INSTANTIATE_TEST_SUITE_P(, SessionsMatchAModel,
                         ::testing::Values(Mode::kAssign, Mode::kAggregate, Mode::kFireAtOnce,
                                           Mode::kFireWithDelays));

TEST(Sessions, RowsLeaveInTheOrderOfTheirArrival) {
  OperatorBench bench(AssignNode(10), {{kInput, {kPartition}}}, kRoomyBytes);
  bench.Insert({{1, 0, 1, 20}, {1, 0, 2, 0}, {1, 0, 3, 21}});
  bench.Insert({{1, 0, 4, 10}});
  bench.EndInput();
  Numbers values;
  for (const Numbers& row : bench.insertions()) values.push_back(row[kValue]);
  EXPECT_THAT(values, ElementsAre(1, 2, 3, 4));
}

TEST(Sessions, ARetractionMayComeBeforeItsRow) {
  OperatorBench bench(AssignNode(10), {{kInput, {kPartition}, true}}, kRoomyBytes);
  bench.Add(std::vector<Change>{{{1, 0, 1, 8}, true}, {{1, 0, 2, 50}, true}, {{1, 0, 3, 0}}});
  bench.Insert({{1, 0, 1, 8}});
  bench.EndInput();
  EXPECT_THAT(bench.insertions(), ElementsAre(Numbers{1, 0, 3, 0, 0, 10, 9}));
  EXPECT_EQ(bench.StoredEntries(), 2);  // The counters of arrivals.
}

TEST(Sessions, AChangeIsShownAfterItsDelayAndAMergeDeletesBothParts) {
  proto::Node node = AggregateNode(10);
  FiringOf(node).set_early_delay_ms(1000);
  OperatorBench bench(node, {{kInput, {kPartition}}}, kRoomyBytes);
  bench.Insert({{1, 0, 1, 0}, {1, 0, 2, 20}});
  bench.Wait(999);
  EXPECT_THAT(bench.table(), IsEmpty());
  bench.Restore(2);
  bench.Wait(1);
  EXPECT_EQ(bench.table(), (NumberTable{{0, 1, 1, 0, 10, 9}, {0, 1, 2, 20, 30, 29}}));
  bench.Insert({{1, 0, 4, 10}});
  bench.Watermark(29);
  EXPECT_EQ(bench.table(), (NumberTable{{0, 1, 7, 0, 30, 29}}));
}

TEST(Sessions, CallsMayBeDroppedAcrossARestore) {
  proto::Node node = AggregateNode(10, {"MAX", "COUNT DISTINCT"});
  proto::Node edited = AggregateNode(10, {"COUNT DISTINCT"});
  FiringOf(node).set_early_delay_ms(0);
  FiringOf(edited).set_early_delay_ms(0);
  OperatorBench bench(node, {{kInput, {kPartition}}}, kRoomyBytes);
  bench.Insert({{1, 0, 5, 0}, {1, 0, 6, 0}});
  bench.RestoreInto(edited, {{kInput, {kPartition}}});
  bench.Insert({{1, 0, 5, 0}});
  bench.EndInput();
  EXPECT_THAT(bench.insertions(), ElementsAre(Numbers{0, 1, 6, 2, 0, 10, 9}));
}

TEST(Sessions, TheClockPlacesRowsAndTheEndOfInputClosesAll) {
  proto::Node node = AggregateNode(100);
  AggregationOf(node).mutable_window()->set_time_base(proto::PROCESSING);
  Settings settings;
  settings.Set("table.local-time-zone", "UTC");
  OperatorBench bench(node, {{kInput, {kPartition}}}, kRoomyBytes, settings);
  const int64_t t = bench.Now();
  bench.Insert({{1, 0, 1, 0}});
  bench.Wait(99);
  bench.Insert({{1, 0, 2, 0}});
  bench.Watermark(t + 5000);
  bench.Wait(99);
  EXPECT_THAT(bench.table(), IsEmpty());
  bench.Restore(3);
  bench.Wait(1);
  EXPECT_THAT(bench.insertions(), ElementsAre(Numbers{0, 1, 3, t, t + 199, t + 198}));
  bench.Insert({{1, 0, 4, 0}});
  bench.EndInput();
  EXPECT_EQ(bench.insertions().back(), (Numbers{0, 1, 4, t + 199, t + 299, t + 298}));
  EXPECT_EQ(bench.late_rows(), 0);
}

TEST(Sessions, BothPassesOfARepeatedHourMeetInOneSession) {
  constexpr int64_t kMinute = 60'000;
  constexpr int64_t kHour = 60 * kMinute;
  constexpr int64_t kClocksGoBack = 1'729'990'800'000;  // From 03:00 to 02:00 in Berlin.
  Schema input = kInput;
  input[kTime].type = Type::TimestampLtz(3);
  proto::Node node = AggregateNode(5 * kMinute);
  *AggregationOf(node).mutable_input() = ToProto(input);
  AggregationOf(node).mutable_window()->set_time_base(proto::INSTANT);
  Settings settings;
  settings.Set("table.local-time-zone", "Europe/Berlin");
  OperatorBench bench(node, {{input, {kPartition}}}, kRoomyBytes, settings);
  bench.Insert({{1, 0, 1, kClocksGoBack - 30 * kMinute}});
  bench.Watermark(kClocksGoBack + 20 * kMinute);
  bench.Insert({{1, 0, 2, kClocksGoBack + 32 * kMinute}});
  bench.Watermark(kClocksGoBack + 37 * kMinute - 2);
  EXPECT_THAT(bench.table(), IsEmpty());
  bench.Watermark(kClocksGoBack + 37 * kMinute - 1);
  const int64_t two = kClocksGoBack + kHour;
  EXPECT_THAT(bench.insertions(),
              ElementsAre(Numbers{0, 1, 3, two + 30 * kMinute, two + 37 * kMinute,
                                  two - kHour + 37 * kMinute - 1}));
}

TEST(Sessions, ManySpilledSessionsOfOnePartitionMergeIntoOne) {
  constexpr int64_t kSessions = 3000;
  OperatorBench bench(AggregateNode(1, {"COUNT DISTINCT"}), {{kInput, {kPartition}}}, 256 << 10);
  for (const int64_t offset : {0, 1}) {
    std::vector<Numbers> rows;
    for (int64_t i = 0; i < kSessions; ++i) rows.push_back({1, 0, i + offset, 2 * i + offset});
    bench.Insert(rows);
  }
  bench.EndInput();
  EXPECT_THAT(bench.insertions(),
              ElementsAre(Numbers{0, 1, kSessions + 1, 0, 2 * kSessions, 2 * kSessions - 1}));
  EXPECT_EQ(bench.StoredEntries(), 0);
}

}  // namespace
}  // namespace weir::testing
