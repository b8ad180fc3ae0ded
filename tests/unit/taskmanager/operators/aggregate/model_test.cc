#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "common/data/event_time.h"
#include "common/data/value_text.h"
#include "tests/support/batches.h"
#include "tests/unit/taskmanager/operators/aggregate/pipeline.h"

namespace weir::testing {
namespace {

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
    return fmt::format("{}|{}|{}|{}|{}", retract ? "-D" : "+I", key,
                       value ? std::to_string(*value) : "NULL", TextOf(time),
                       value.value_or(0) & 3);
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
    plan_.mutable_calls(4)->set_spread(seed / 6 % 2 == 1);
    if (windowed) {
      proto::Window& window = *plan_.mutable_window();
      window.set_kind(static_cast<proto::Window::Kind>(seed % 3));
      window.set_step_ms(1 + Below(12));
      window.set_size_ms(window.kind() == proto::Window::HOP ? 1 + Below(40)
                         : window.kind() == proto::Window::CUMULATE
                             ? window.step_ms() * (1 + Below(5))
                             : window.step_ms());
      window.set_offset_ms(Below(50) - 25);
      if (seed / 12 % 2 == 1) {
        proto::Firing& firing = *plan_.mutable_firing();
        if (Below(2) == 0) firing.set_early_delay_ms(Below(3));
        if (Below(4) != 0) firing.set_late_delay_ms(Below(3));
        firing.set_allowed_lateness_ms(Below(20));
      }
    }
    options_.reads_rows = Below(3) == 0;
    if (seed % 5 == 0) options_.memory = 96 << 10;
    pipeline_.emplace(plan_, options_);
  }

  void Check() {
    for (int64_t now = -150; now < 150; now += Below(8)) {
      AddBatch(now);
      if (Below(2) == 0 && now - 10 > watermark_) {
        watermark_ = now - 10;
        pipeline_->Watermark(EventTime(Duration(watermark_)), Below(2) == 0);
      }
      pipeline_->Sleep(Duration(Below(2)));
      if (Below(60) == 0) pipeline_->CheckpointAndRestore(1 + Below(3));
    }
    pipeline_->EndInput();
    EXPECT_EQ(FinalTable(), Expected()) << plan_.DebugString();
    EXPECT_EQ(pipeline_->late_rows(), late_rows_);
    EXPECT_EQ(pipeline_->late_lines().size(), options_.reads_rows ? late_rows_ : 0);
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
    pipeline_->Add(BatchOf(FromProto(plan_.input()), texts));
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
        const bool takes_rows = end - 1 + plan_.firing().allowed_lateness_ms() > watermark_;
        if (takes_rows) {
          const auto bounds = fmt::format("|{}|{}|{}", TextOf(start), TextOf(end), TextOf(end - 1));
          groups_[{row.key, bounds}].Apply(row, retract);
        }
        ++(takes_rows ? open : closed);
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
      EXPECT_TRUE(!row.starts_with("-") || !plan_.has_window() || plan_.has_firing()) << row;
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
  Pipeline::Options options_;
  std::optional<Pipeline> pipeline_;
  std::vector<Row> live_;
  std::map<std::pair<int64_t, std::string>, NaiveGroup> groups_;
  int64_t watermark_ = -1000;
  uint64_t late_rows_ = 0;
};

TEST(Aggregate, WindowsMatchANaiveModel) {
  for (unsigned seed = 0; seed < 48 && !HasFailure(); ++seed) RandomRun(seed, true).Check();
}

TEST(Aggregate, GroupsMatchANaiveModel) {
  for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) RandomRun(seed, false).Check();
}

}  // namespace
}  // namespace weir::testing
