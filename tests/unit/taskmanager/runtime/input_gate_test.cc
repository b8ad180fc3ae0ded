#include "taskmanager/runtime/input_gate.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>
#include <sstream>
#include <string>

#include "tests/support/batches.h"
#include "tests/support/errors.h"

namespace weir {
namespace {

// Elements and events are words: "r7" is a row, "w7" a watermark, "i7" the same but idle, "w" and
// "i" the same without a watermark, "b7" a barrier, "e" the end, "w!" its watermark. Joined rows
// read "r7,8".
Element ElementOf(const std::string& word, const Origins& heard) {
  const std::string number = word.substr(1);
  if (word == "w!") return Progress{kEndOfTime, heard};
  if (word[0] == 'e') return EndOfData{};
  if (word[0] == 'r') return Rows{testing::BatchOf({{"n", Type(TypeId::kBigInt)}}, {number}), 1};
  if (word[0] == 'b') {
    proto::Barrier barrier;
    barrier.set_checkpoint_id(std::stoi(number));
    return barrier;
  }
  return Progress{number.empty() ? kNoWatermark : EventTime(Duration(std::stoi(number))),
                  word[0] == 'i' ? Origins() : heard};
}

std::string WordOf(const InputEvent& event) {
  if (const auto* rows = std::get_if<InputRows>(&event)) {
    std::string word;
    for (const std::string& row : testing::RowsOf(rows->batch)) word += "," + row;
    return word.replace(0, 1, "r");
  }
  if (const auto* barrier = std::get_if<proto::Barrier>(&event)) {
    return fmt::format("b{}", barrier->checkpoint_id());
  }
  const auto* progress = std::get_if<Progress>(&event);
  if (progress == nullptr) return "e";
  const EventTime time = progress->watermark;
  if (time == kEndOfTime) return "w!";
  return (progress->idle() ? "i" : "w") +
         (time == kNoWatermark ? "" : std::to_string(time.time_since_epoch().count()));
}

class Gate {
 public:
  // Each channel feeds the given input, and hears the given origin or else one of its own.
  explicit Gate(const std::vector<size_t>& inputs, size_t batch_rows = 1,
                const std::vector<size_t>& origins = {}) {
    for (const size_t input : inputs) {
      heard_.push_back(Origins::Only(origins.empty() ? heard_.size() : origins[heard_.size()]));
      inbox_.AddChannel(input, 1000, [this](uint64_t credit) { granted += credit; });
    }
    gate_.emplace(inbox_, batch_rows, heard_);
  }

  void Deliver(size_t channel, const std::string& words) {
    std::istringstream stream(words);
    for (std::string word; stream >> word;) {
      inbox_.Deliver(channel, {ElementOf(word, heard_[channel])});
    }
  }

  std::string Read() {
    std::string words;
    while (const auto event = gate_->Next()) words += " " + WordOf(*event);
    return words.erase(0, 1);
  }

  std::string Send(size_t channel, const std::string& words) {
    Deliver(channel, words);
    return Read();
  }

  std::string Abort(uint64_t id) {
    gate_->AbortThrough(id);
    return Read();
  }

  uint64_t granted = 0;

 private:
  Inbox inbox_;
  std::vector<Origins> heard_;
  std::optional<InputGate> gate_;
};

TEST(InputGateTest, ReadsNothingUntilEveryChannelHasBegun) {
  Gate gate({0, 0, 0});
  EXPECT_EQ(gate.Send(0, "w r1 w5 r2"), "");
  EXPECT_EQ(gate.Send(1, "i"), "");
  EXPECT_EQ(gate.Send(2, "i e"), "w r1 w5 r2");
}

TEST(InputGateTest, BeginsIdleIfAllItsChannelsDo) {
  Gate gate({0, 0});
  gate.Send(0, "i");
  EXPECT_EQ(gate.Send(1, "i"), "i");
}

TEST(InputGateTest, AChannelMustBeginWithProgress) {
  Gate gate({0});
  EXPECT_EQ(testing::ErrorOf([&] { gate.Send(0, "r1"); }),
            "a channel did not begin with its progress");
}

TEST(InputGateTest, TheWatermarkIsTheLowestActiveOneAndNeverGoesBack) {
  Gate gate({0, 0});
  gate.Send(0, "w10");
  EXPECT_EQ(gate.Send(1, "w5"), "w5");
  EXPECT_EQ(gate.Send(1, "i5"), "w10");
  EXPECT_EQ(gate.Send(1, "w6"), "w10");
  EXPECT_EQ(gate.Send(0, "w30"), "");
  EXPECT_EQ(gate.Send(1, "w20"), "w20");
}

TEST(InputGateTest, AWatermarkCountsThoughItsChannelHasGoneIdleSince) {
  Gate gate({0});
  gate.Send(0, "w");
  EXPECT_EQ(gate.Send(0, "w7 i7"), "w7 i7");
}

TEST(InputGateTest, AnOriginThatNeverHadAWatermarkMayGoIdleFirstOrLast) {
  for (const size_t first : {0, 1}) {
    Gate gate({0, 0});
    gate.Send(0, "w10");
    gate.Send(1, "w");
    gate.Send(first, "i");
    EXPECT_THAT(gate.Send(1 - first, "i"), ::testing::EndsWith("i10"));
  }
}

TEST(InputGateTest, GoingIdleLiftsTheWatermarkNoHigherThanTheSlowestChannel) {
  Gate gate({0, 0, 0});
  gate.Send(0, "w10 i10");
  gate.Send(1, "w20 i20");
  gate.Send(2, "w");
  EXPECT_EQ(gate.Send(2, "i"), "w10 i10");
}

TEST(InputGateTest, AnOriginThatWakesIsAwaitedOnEveryChannelThatHearsIt) {
  Gate gate({0, 1, 1}, 1, {0, 0, 1});
  for (size_t channel = 0; channel < 3; ++channel) gate.Send(channel, "i");
  EXPECT_EQ(gate.Send(0, "w r1 w20 i20"), "w r1 i");
  EXPECT_EQ(gate.Send(1, "w r2 w20 i20"), "w r2 w20 i20");
}

TEST(InputGateTest, AnOriginThatGoesIdleLeavesTheWatermarkOfItsSlowestPath) {
  Gate gate({0, 1}, 1, {0, 0});
  gate.Send(0, "w20");
  EXPECT_EQ(gate.Send(1, "w15 i15"), "w15");
  EXPECT_EQ(gate.Send(0, "i20"), "i15");
}

TEST(InputGateTest, AChannelWithNothingToReadNeitherHoldsNorLiftsTheWatermark) {
  Gate gate({0, 0});
  gate.Send(0, "w!");
  EXPECT_EQ(gate.Send(1, "w5"), "w5");
  EXPECT_EQ(gate.Send(1, "i5"), "i5");
  EXPECT_EQ(gate.Send(1, "e"), "w!");
}

TEST(InputGateTest, AnEndedChannelDoesNotLiftTheWatermarkPastAnIdleOne) {
  Gate gate({0, 0});
  gate.Send(0, "w10");
  EXPECT_EQ(gate.Send(1, "i"), "w10");
  EXPECT_EQ(gate.Send(0, "e"), "i10");
  EXPECT_EQ(gate.Send(1, "w r1 w20"), "w10 r1 w20");
  EXPECT_EQ(gate.Send(1, "e b1"), "e");
  EXPECT_EQ(gate.Send(0, "b1"), "b1");
}

TEST(InputGateTest, AlignsByWithholdingCredit) {
  Gate gate({0, 0});
  gate.Send(0, "w");
  EXPECT_EQ(gate.Send(1, "w r1 b1"), "w r1");
  for (int i = 0; i < 600; ++i) ASSERT_EQ(gate.Send(1, "r2"), "");
  EXPECT_EQ(gate.granted, 0);
  EXPECT_EQ(gate.Send(0, "r3 b1").substr(0, 11), "r3 b1 r2 r2");
  EXPECT_EQ(gate.granted, 500);
}

TEST(InputGateTest, ANewerBarrierEndsAnOlderAlignment) {
  Gate gate({0, 0, 0});
  gate.Send(0, "w b1 r1");
  gate.Send(1, "w");
  EXPECT_EQ(gate.Send(2, "w"), "w");
  EXPECT_EQ(gate.Send(1, "b2 r2"), "r1");
  EXPECT_EQ(gate.Send(2, "b1 r3 b2"), "r3");
  EXPECT_EQ(gate.Send(0, "b2"), "b2 r2");
}

TEST(InputGateTest, AnAbortEndsOnlyItsOwnAlignmentAndDropsLateBarriers) {
  Gate gate({0, 0});
  gate.Send(0, "w b1 r1");
  gate.Send(1, "w");
  EXPECT_EQ(gate.Abort(1), "r1");
  EXPECT_EQ(gate.Abort(2), "");
  EXPECT_EQ(gate.Send(1, "b1 b2 r2 b3 r3"), "r2");
  EXPECT_EQ(gate.Abort(2), "");
  EXPECT_EQ(gate.Send(0, "b2 b3"), "b3 r3");
}

TEST(InputGateTest, JoinsSmallBatchesOfOneInputBetweenEvents) {
  Gate gate({0, 0, 1}, 8);
  for (size_t channel = 0; channel < 3; ++channel) gate.Send(channel, channel < 2 ? "w" : "i");
  gate.Deliver(0, "r1 w5 r3");
  EXPECT_EQ(gate.Send(1, "r2 w5 r4"), "r1,2 w5 r3,4");
  gate.Deliver(0, "r5");
  EXPECT_EQ(gate.Send(2, "r6"), "r5 r6");
  EXPECT_EQ(gate.Send(0, "r1 r2 r3 r4 r5 r6 r7 r8 r9"), "r1,2,3,4,5,6,7,8 r9");
}

// Each row holds the number of the barrier that it precedes on its channel. Channels skip some
// barriers, as a source does that was blocked until their checkpoint was given up.
TEST(InputGateTest, EveryRowStaysOnItsSideOfEveryBarrier) {
  constexpr int kLast = 9;
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Gate gate({0, 0, 1}, seed % 2 == 0 ? 1 : 16);
    std::vector<int> next(3, 1);
    for (size_t channel = 0; channel < next.size(); ++channel) gate.Deliver(channel, "w");
    std::multiset<int> unseen;
    std::string events;
    while (std::ranges::min(next) <= kLast) {
      const size_t channel = random() % next.size();
      const int number = next[channel];
      if (number > kLast) continue;
      if (random() % 3 != 0) {
        gate.Deliver(channel, fmt::format("r{}", number));
        unseen.insert(number);
      } else if (++next[channel] > kLast || random() % 5 != 0) {
        gate.Deliver(channel, fmt::format("b{}", number));
      }
      if (random() % 7 == 0) events += " " + gate.Read();
      if (number < kLast && random() % 50 == 0) events += " " + gate.Abort(number);
    }
    events += " " + gate.Read();

    int highest_row = 0;
    for (size_t i = 0; i < events.size(); ++i) {
      if (std::isdigit(events[i]) == 0) continue;
      const int number = events[i] - '0';
      if (events[i - 1] == 'b') {
        ASSERT_LE(highest_row, number) << events;
        ASSERT_EQ(unseen.upper_bound(number), unseen.begin()) << events;
      } else {
        ASSERT_TRUE(unseen.extract(number)) << events;
        highest_row = std::max(highest_row, number);
      }
    }
    EXPECT_NE(events.find("b9"), std::string::npos) << events;
  }
}

}  // namespace
}  // namespace weir
