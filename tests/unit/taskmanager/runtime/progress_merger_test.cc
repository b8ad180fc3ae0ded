#include "taskmanager/runtime/progress_merger.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

namespace weir {
namespace {

constexpr size_t kSources = 3;
constexpr size_t kTasks = 9;

// Sources, and tasks that each read some of those before them and pass all rows on. A row is an
// element whose cost is its time.
class Network {
 public:
  explicit Network(std::mt19937& random) : random_(random), tasks_(kTasks) {
    for (size_t source = 0; source < kSources; ++source) {
      tasks_[source].heard = Origins::Only(source * 50);
    }
    for (size_t task = kSources; task < kTasks; ++task) {
      std::vector<Origins> heard;
      for (size_t count = 1 + random() % 3; heard.size() < count;) {
        const size_t from = random() % task;
        channels_.push_back({.from = from, .to = task, .index = heard.size()});
        tasks_[task].heard |= heard.emplace_back(tasks_[from].heard);
      }
      ProgressMerger& merger = tasks_[task].mergers.emplace_back(heard);
      for (size_t i = 0; i < heard.size(); ++i) merger.Update(i, {kNoWatermark, heard[i]});
    }
  }

  const Origins& heard(size_t task) const { return tasks_[task].heard; }
  EventTime watermark(size_t task) const { return tasks_[task].watermark; }

  void Send(size_t task, const Element& element) {
    if (const auto* progress = std::get_if<Progress>(&element)) {
      tasks_[task].watermark = progress->watermark;
    }
    for (Channel& channel : channels_) {
      if (channel.from == task) Enqueue(element, channel.queue);
    }
  }

  // In a random order, and some channels far ahead of others.
  void DeliverAll() {
    const auto has_elements = [](const Channel& channel) { return !channel.queue.empty(); };
    while (std::ranges::any_of(channels_, has_elements)) {
      Channel& channel = channels_[random_() % channels_.size()];
      for (size_t left = random_() % 5; left > 0 && has_elements(channel); --left) Deliver(channel);
    }
  }

 private:
  struct Task {
    Origins heard;
    std::vector<ProgressMerger> mergers;  // One, unless it is a source.
    EventTime watermark = kNoWatermark;
  };
  struct Channel {
    size_t from;
    size_t to;
    size_t index;
    std::deque<Element> queue;
  };

  void Deliver(Channel& channel) {
    const Element element = channel.queue.front();
    channel.queue.pop_front();
    if (const auto* row = std::get_if<Rows>(&element)) {
      EXPECT_GT(EventTime(Duration(row->cost)), watermark(channel.to)) << "a row is late";
      return Send(channel.to, element);
    }
    ProgressMerger& merger = tasks_[channel.to].mergers.front();
    merger.Update(channel.index, std::get<Progress>(element));
    merger.Merge([&](const Progress& progress) { Send(channel.to, progress); });
  }

  std::mt19937& random_;
  std::vector<Task> tasks_;
  std::vector<Channel> channels_;
};

TEST(ProgressMergerTest, WhileOneSourceAtATimeHasRowsNoneIsLateAndEveryTaskFollowsIt) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Network network(random);
    for (uint32_t time = 1; time < 6; ++time) {
      const size_t source = random() % kSources;
      const EventTime reached{Duration(time)};
      network.Send(source, Progress{network.watermark(source), network.heard(source)});
      network.Send(source, Rows{.cost = time});
      network.Send(source, Progress{reached, network.heard(source)});
      // All begin active, so at first the others may go idle before this one or after it.
      for (size_t each = 0; each < kSources; ++each) {
        network.Send(each, Progress{network.watermark(each), Origins()});
      }
      network.DeliverAll();
      for (size_t task = kSources; task < kTasks; ++task) {
        if (network.heard(task).Intersects(network.heard(source))) {
          EXPECT_EQ(network.watermark(task), reached) << "task " << task;
        }
      }
    }
  }
}

}  // namespace
}  // namespace weir
