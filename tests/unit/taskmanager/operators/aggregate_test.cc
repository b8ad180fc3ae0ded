#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "common/data/event_time.h"
#include "common/data/type_proto.h"
#include "common/data/value_text.h"
#include "taskmanager/operators/aggregate/operators.h"
#include "tests/support/batches.h"
#include "tests/support/state_bench.h"

namespace weir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::StateBench;
using ::testing::ThrowsMessage;

const Type kBigInt(TypeId::kBigInt);
constexpr size_t kRoomy = 1 << 30;

struct Collector : Output {
  void Emit(const Batch& batch) override {
    if (batch.size > 0) batches.push_back(batch);
  }
  std::vector<Batch> batches;
};

// Over (key BIGINT, value `type`, time TIMESTAMP(3)), grouped by the key.
proto::Aggregation PlanOf(const std::vector<std::string>& calls, const Type& type = kBigInt) {
  proto::Aggregation plan;
  *plan.mutable_input() =
      ToProto({{"key", kBigInt}, {"value", type}, {"time", Type::Timestamp(3)}});
  plan.add_keys(0);
  plan.set_time_column(2);
  for (const std::string& text : calls) {
    proto::AggregateCall& call = *plan.add_calls();
    call.set_text(text);
    call.set_function(text.substr(0, text.find(' ')));
    call.set_distinct(text.ends_with("DISTINCT"));
    call.add_arguments(1);
  }
  return plan;
}

// Both phases of an aggregation, with the final one at any parallelism.
class Pipeline {
 public:
  Pipeline(proto::Aggregation plan, size_t memory) : plan_(std::move(plan)), bench_(memory) {
    Start({}, 1);
  }

  void Add(const Batch& batch) {
    partial_->OnBatch(0, batch, partials_);
    partial_->OnInputDry(partials_);
    Route();
  }

  void Watermark(EventTime watermark) {
    partial_->OnWatermark(watermark, partials_);
    Route();
    for (auto& subtask : subtasks_) subtask->final->OnWatermark(watermark, results_);
  }

  void CheckpointAndRestore(uint32_t parallelism, const proto::Aggregation* edited = nullptr) {
    partial_->OnBarrier(1, partials_);
    Route();
    std::vector<TaskState*> tasks;
    for (auto& subtask : subtasks_) tasks.push_back(subtask->task.get());
    proto::OperatorRestore restore = bench_.Checkpoint(tasks);
    *restore.mutable_stored_identity() = Identity();
    if (edited != nullptr) plan_ = *edited;
    Start(restore, parallelism);
  }

  std::vector<std::string> TakeRows() {
    std::vector<std::string> rows;
    for (const Batch& batch : std::exchange(results_.batches, {})) {
      for (std::string& row : testing::RowsOf(batch)) rows.push_back(std::move(row));
    }
    return rows;
  }

  uint64_t late_rows() const { return late_rows_; }

 private:
  struct Subtask {
    std::unique_ptr<TaskState> task;
    OperatorContext context;
    std::unique_ptr<Operator> final;
  };

  proto::StateIdentity Identity() const {
    proto::StateIdentity identity;
    for (const auto& call : plan_.calls()) identity.add_parts(call.text());
    return identity;
  }

  void Start(const proto::OperatorRestore& restore, uint32_t parallelism) {
    partial_ = MakePartialAggregate(Aggregation(plan_));
    subtasks_.clear();
    for (uint32_t i = 0; i < parallelism; ++i) {
      Subtask& subtask = *subtasks_.emplace_back(std::make_unique<Subtask>());
      subtask.task = bench_.MakeTask(i, parallelism);
      subtask.context = {.settings = &settings_,
                         .state = &subtask.task->AddOperator(0, Identity(), restore),
                         .late_rows = &late_rows_};
      subtask.final = plan_.has_window() ? MakeWindowAggregate(Aggregation(plan_),
                                                               Schema(3, {"", Type::Timestamp(3)}),
                                                               subtask.context)
                                         : MakeGroupAggregate(Aggregation(plan_), subtask.context);
    }
  }

  void Route() {
    for (const Batch& batch : std::exchange(partials_.batches, {})) {
      PartialBatch partials;
      partials.Read(batch);
      std::vector<std::vector<RowIndex>> rows(subtasks_.size());
      for (RowIndex row = 0; row < batch.size; ++row) {
        const KeyGroup group = KeyGroupOf(HashKey(partials.key(row)), StateBench::kKeyGroups);
        rows[SubtaskOf(group, StateBench::kKeyGroups, rows.size())].push_back(row);
      }
      for (size_t i = 0; i < rows.size(); ++i) {
        if (!rows[i].empty()) subtasks_[i]->final->OnBatch(0, Take(batch, rows[i]), results_);
      }
    }
  }

  proto::Aggregation plan_;
  StateBench bench_;
  Settings settings_;
  std::atomic<uint64_t> late_rows_ = 0;
  Collector partials_;
  Collector results_;
  std::unique_ptr<Operator> partial_;
  std::vector<std::unique_ptr<Subtask>> subtasks_;
};

std::string TextOf(int64_t millis) {
  std::string text;
  AppendText(*MakeTimestampColumn(Type::Timestamp(3), std::array{EventTime(Duration(millis))}), 0,
             text);
  return text;
}

struct Row {
  int64_t key;
  std::optional<int64_t> value;
  int64_t time;

  std::string Text(bool retract) const {
    return fmt::format("{}|{}|{}|{}", retract ? "-D" : "+I", key,
                       value ? std::to_string(*value) : "NULL", TextOf(time));
  }
};

const std::vector<std::string> kCalls = {"COUNT",          "SUM",         "MIN", "MAX",
                                         "COUNT DISTINCT", "SUM DISTINCT"};

// The rows of one group, and the results of kCalls over them.
struct NaiveGroup {
  void Apply(const Row& row, bool retract) {
    if (retract) {
      values.erase(values.find(row.value));
    } else {
      values.insert(row.value);
    }
  }

  std::string Results() const {
    std::vector<int64_t> all;
    for (const auto& value : values) {
      if (value) all.push_back(*value);
    }
    if (all.empty()) return "0|NULL|NULL|NULL|0|NULL";
    const std::set<int64_t> distinct(all.begin(), all.end());
    return fmt::format("{}|{}|{}|{}|{}|{}", all.size(), std::reduce(all.begin(), all.end()),
                       all.front(), all.back(), distinct.size(),
                       std::reduce(distinct.begin(), distinct.end()));
  }

  std::multiset<std::optional<int64_t>> values;
};

// Feeds a pipeline random rows, retractions, watermarks and restores, and keeps a naive model.
class RandomRun {
 public:
  explicit RandomRun(unsigned seed, bool windowed) : random_(seed) {
    plan_.set_input_updates(seed % 2 == 1);
    if (windowed) {
      proto::Window& window = *plan_.mutable_window();
      window.set_kind(static_cast<proto::Window::Kind>(seed % 3));
      window.set_step_ms(1 + Below(12));
      window.set_size_ms(window.kind() == proto::Window::HOP ? 1 + Below(40)
                         : window.kind() == proto::Window::CUMULATE
                             ? window.step_ms() * (1 + Below(5))
                             : window.step_ms());
      window.set_offset_ms(Below(50) - 25);
    }
    pipeline_.emplace(plan_, seed % 5 == 0 ? 48 << 10 : kRoomy);
  }

  void Check() {
    for (int64_t now = -150; now < 150; now += Below(8)) {
      AddBatch(now);
      if (Below(2) == 0 && now - 10 > watermark_) {
        watermark_ = now - 10;
        pipeline_->Watermark(EventTime(Duration(watermark_)));
      }
      if (Below(60) == 0) pipeline_->CheckpointAndRestore(1 + Below(3));
    }
    pipeline_->Watermark(kEndOfTime);
    EXPECT_EQ(FinalTable(), Expected()) << plan_.window().DebugString();
    if (!plan_.input_updates()) {
      EXPECT_EQ(pipeline_->late_rows(), late_rows_);
    }
  }

 private:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  void AddBatch(int64_t now) {
    std::vector<std::string> texts;
    for (int64_t count = 1 + Below(20); count > 0; --count) {
      Row row{Below(12), Below(8) == 0 ? std::nullopt : std::optional(Below(600) - 300),
              now - Below(45)};
      if (row.value && Below(2) == 0) *row.value %= 3;
      const bool retract = plan_.input_updates() && !live_.empty() && Below(5) < 2;
      if (retract) {
        const auto chosen = live_.end() - 1 - Below(std::min<int64_t>(std::ssize(live_), 30));
        row = *chosen;
        live_.erase(chosen);
      } else {
        live_.push_back(row);
      }
      texts.push_back(row.Text(retract));
      Model(row, retract);
    }
    pipeline_->Add(testing::BatchOf(FromProto(plan_.input()), texts));
  }

  // Tries every start and end near the row against the definition of the windows.
  void Model(const Row& row, bool retract) {
    if (!plan_.has_window()) {
      groups_[{row.key, ""}].Apply(row, retract);
      return;
    }
    const proto::Window& window = plan_.window();
    const bool cumulates = window.kind() == proto::Window::CUMULATE;
    int open = 0;
    int closed = 0;
    for (int64_t start = row.time - window.size_ms() + 1; start <= row.time; ++start) {
      if ((start - window.offset_ms()) % (cumulates ? window.size_ms() : window.step_ms()) != 0)
        continue;
      for (int64_t end = start + window.size_ms(); end > row.time; end -= window.step_ms()) {
        if (end - 1 > watermark_) {
          const auto bounds = fmt::format("|{}|{}|{}", TextOf(start), TextOf(end), TextOf(end - 1));
          groups_[{row.key, bounds}].Apply(row, retract);
        }
        ++(end - 1 > watermark_ ? open : closed);
        if (!cumulates) break;
      }
    }
    late_rows_ += open == 0 && closed > 0;
  }

  std::multiset<std::string> Expected() const {
    std::multiset<std::string> rows;
    for (const auto& [id, group] : groups_) {
      if (!group.values.empty())
        rows.insert(fmt::format("{}|{}{}", id.first, group.Results(), id.second));
    }
    return rows;
  }

  std::multiset<std::string> FinalTable() {
    std::multiset<std::string> table;
    for (const std::string& row : pipeline_->TakeRows()) {
      if (row.starts_with("-U|") || row.starts_with("-D|")) {
        EXPECT_EQ(table.erase(row.substr(3)), 1) << row;
      } else {
        table.insert(row.starts_with("+U|") ? row.substr(3) : row);
      }
    }
    return table;
  }

  std::mt19937 random_;
  proto::Aggregation plan_ = PlanOf(kCalls);
  std::optional<Pipeline> pipeline_;
  std::vector<Row> live_;
  std::map<std::pair<int64_t, std::string>, NaiveGroup> groups_;
  int64_t watermark_ = -1000;
  uint64_t late_rows_ = 0;
};

TEST(Aggregate, WindowsMatchANaiveModel) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) RandomRun(seed, true).Check();
}

TEST(Aggregate, GroupsMatchANaiveModel) {
  for (unsigned seed = 0; seed < 6 && !HasFailure(); ++seed) RandomRun(seed, false).Check();
}

Batch RowsFor(const proto::Aggregation& plan, std::vector<std::string> rows) {
  for (std::string& row : rows) row += "|1970-01-01 00:00:00";
  return testing::BatchOf(FromProto(plan.input()), rows);
}

TEST(Aggregate, AWindowLargerThanABatchIsEmittedWhole) {
  proto::Aggregation plan = PlanOf({"COUNT DISTINCT"});
  plan.mutable_window()->set_kind(proto::Window::CUMULATE);
  plan.mutable_window()->set_step_ms(10);
  plan.mutable_window()->set_size_ms(20);
  Pipeline pipeline(plan, 1 << 20);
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
  Pipeline pipeline(plan, kRoomy);
  pipeline.Add(RowsFor(plan, {"1|5", "1|7"}));
  pipeline.CheckpointAndRestore(2, &edited);
  pipeline.Add(RowsFor(plan, {"1|5", "1|1"}));
  EXPECT_THAT(pipeline.TakeRows(), ElementsAre("1|12|7|2", "-U|1|2|12", "+U|1|3|18"));
}

std::string LastResult(const std::vector<std::string>& calls, const Type& type,
                       const std::vector<std::string>& rows) {
  proto::Aggregation plan = PlanOf(calls, type);
  plan.set_input_updates(rows.back().starts_with("-D"));
  Pipeline pipeline(plan, kRoomy);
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
}  // namespace weir
