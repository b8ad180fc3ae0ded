#include "taskmanager/exchange/exchange.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <future>
#include <optional>
#include <random>
#include <thread>

#include "common/data/key_group.h"
#include "taskmanager/exchange/task_outputs.h"
#include "tests/support/batches.h"
#include "tests/support/errors.h"

namespace weir {
namespace {

using testing::BatchOf;
using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using testing::RowsOf;

constexpr const char* kHost = "127.0.0.1";
constexpr uint32_t kKeyGroups = 128;
const uint64_t kWindow = CreditWindow(1);
const Schema kSchema = {{"key", Type(TypeId::kBigInt)}, {"text", Type::String()}};

Batch RowNumbered(int number) {
  return BatchOf(kSchema, {fmt::format("{}|too long to be inline", number)});
}

Elements Arrived(Inbox& inbox) {
  Elements all;
  for (const Inbox::Arrival& arrival : inbox.Collect()) {
    all.insert(all.end(), arrival.elements.begin(), arrival.elements.end());
  }
  return all;
}

// One task manager's end of an attempt.
struct Side {
  Side(Network& network, const std::string& name, const std::string& token, uint64_t epoch = 1)
      : server(network, kHost, 0, token) {
    peer.set_worker_id(name);
    peer.set_exchange_address(JoinHostPort(kHost, server.port()));
    proto::Attempt attempt;
    attempt.set_epoch(epoch);
    exchange.emplace(server, attempt, name, stop,
                     [this](const Error& error) { failure.set_value(error); });
  }

  Error AwaitFailure() { return failure.get_future().get(); }

  ExchangeServer server;
  Exchange::Peer peer;
  std::stop_source stop;
  std::promise<Error> failure;
  std::array<Inbox, 3> inboxes;
  TimeSheet time;
  std::optional<Exchange> exchange;
};

class LocalTest : public ::testing::Test {
 protected:
  TaskOutputs OutputsTo(uint32_t consumers, std::optional<std::vector<uint32_t>> keys = {}) {
    OutputEdge edge{.keys = std::move(keys)};
    for (uint32_t i = 0; i < consumers; ++i) {
      edge.channels.push_back(&side_.exchange->AddLocal({}, kWindow, side_.inboxes[i]));
    }
    return {{edge}, 0, kKeyGroups, side_.stop.get_token(), side_.time};
  }

  const std::unique_ptr<Network> network_ = MakeInProcessNetwork();
  Side side_{*network_, "a", "token"};
  Inbox& inbox_ = side_.inboxes[0];
};

TEST_F(LocalTest, ABatchMovesByPointer) {
  TaskOutputs outputs = OutputsTo(1, {{0}});
  const Batch batch = RowNumbered(1);
  outputs.Emit(0, batch);
  outputs.Flush();
  EXPECT_EQ(std::get<Rows>(Arrived(inbox_).at(0)).batch.columns, batch.columns);
}

TEST_F(LocalTest, RowsGoToTheOwnerOfTheirKeyGroup) {
  for (const std::vector<uint32_t>& keys : {std::vector<uint32_t>{0}, {1, 0}, {}}) {
    TaskOutputs outputs = OutputsTo(3, keys);
    std::vector<std::string> rows;
    for (int i = 0; i < 300; ++i) rows.push_back(fmt::format("-U|{}|{}", i, i % 7));
    outputs.Emit(0, BatchOf(kSchema, rows));
    outputs.Flush();
    std::vector<std::string> received;
    for (uint32_t subtask = 0; subtask < 3; ++subtask) {
      for (const Element& element : Arrived(side_.inboxes[subtask])) {
        const Batch& batch = std::get<Rows>(element).batch;
        KeyEncoder encoder;
        encoder.Encode(batch, keys);
        for (size_t row = 0; row < batch.size; ++row) {
          EXPECT_TRUE(KeyGroupRange::Of(subtask, kKeyGroups, 3)
                          .Contains(KeyGroupOf(HashKey(encoder[row]), kKeyGroups)));
        }
        for (const std::string& row : RowsOf(batch)) received.push_back(row);
      }
    }
    EXPECT_THAT(received, ::testing::UnorderedElementsAreArray(rows));
  }
}

TEST_F(LocalTest, WithoutKeysBatchesTakeTurns) {
  TaskOutputs outputs = OutputsTo(3);
  for (int i = 0; i < 6; ++i) outputs.Emit(0, RowNumbered(i));
  outputs.Flush();
  for (Inbox& inbox : side_.inboxes) EXPECT_EQ(Arrived(inbox).size(), 2);
}

TEST_F(LocalTest, CreditBoundsBatchesRowsAndBytes) {
  const auto batches_that_fit = [&](size_t rows, size_t bytes) {
    ChannelWriter& writer = side_.exchange->AddLocal({}, kWindow, inbox_);
    int count = 0;
    for (; writer.HasCredit(); ++count) writer.WriteRows({.size = rows}, bytes);
    return count;
  };
  EXPECT_EQ(batches_that_fit(1, 8), 64);
  EXPECT_EQ(batches_that_fit(kBatchRows, 0), 8);
  EXPECT_EQ(batches_that_fit(1, 10 * kWindow), 1);
}

TEST_F(LocalTest, ABlockedProducerStillSendsControlAndWakesForACancel) {
  TaskOutputs outputs = OutputsTo(1);
  std::jthread canceller([&] {
    for (size_t count = 0; count < 64; count += Arrived(inbox_).size()) inbox_.Wait({});
    side_.stop.request_stop();
  });
  EXPECT_EQ(ErrorOf([&] {
              while (true) outputs.Emit(0, RowNumbered(0));
            }),
            "cancelled");
  canceller.join();
  outputs.Broadcast(proto::Barrier());
  outputs.Flush();
  EXPECT_TRUE(std::holds_alternative<proto::Barrier>(Arrived(inbox_).at(0)));
}

TEST_F(LocalTest, QueuedWatermarksCoalesceButNeverPassARow) {
  TaskOutputs outputs = OutputsTo(1);
  for (int i = 1; i <= 1000; ++i) {
    outputs.Broadcast(Progress{EventTime(Duration(i))});
    if (i == 400) outputs.Emit(0, RowNumbered(i));
    outputs.Flush();
  }
  const Elements queued = Arrived(inbox_);
  ASSERT_EQ(queued.size(), 3);
  EXPECT_EQ(std::get<Progress>(queued[0]).watermark, EventTime(Duration(400)));
  EXPECT_EQ(std::get<Progress>(queued[2]).watermark, EventTime(Duration(1000)));
}

TEST_F(LocalTest, AWideShuffleHoldsBackOnlyUntilTheTimeThatItNames) {
  OutputEdge edge;
  for (int i = 0; i < 16; ++i) {
    edge.channels.push_back(&side_.exchange->AddLocal({}, kWindow, inbox_));
  }
  TaskOutputs outputs({edge}, 0, kKeyGroups, side_.stop.get_token(), side_.time);
  int rests = 0;
  for (int i = 1; i <= 4; ++i) {
    outputs.Broadcast(Progress{EventTime(Duration(i))});
    if (const Instant due = outputs.FlushUnlessResting(); due != Instant::max()) {
      ++rests;
      EXPECT_THAT(Arrived(inbox_), ElementsAre());
      std::this_thread::sleep_until(due);
      EXPECT_EQ(outputs.FlushUnlessResting(), Instant::max());
    }
    EXPECT_EQ(Arrived(inbox_).size(), 16);
  }
  EXPECT_GT(rests, 0);
}

TEST_F(LocalTest, AWideShuffleJoinsItsBatchesButNotAcrossAWatermark) {
  OutputEdge edge{.keys = {{1}}};
  for (int i = 0; i < 16; ++i) {
    edge.channels.push_back(&side_.exchange->AddLocal({}, kWindow, inbox_));
  }
  TaskOutputs outputs({edge}, 0, kKeyGroups, side_.stop.get_token(), side_.time);
  outputs.Emit(0, BatchOf(kSchema, {"1|key"}));
  outputs.Emit(0, BatchOf(kSchema, {"-D|1|key"}));
  outputs.Broadcast(Progress{});
  outputs.Emit(0, BatchOf(kSchema, {"2|key"}));
  outputs.Flush();

  std::vector<Inbox::Arrival> arrivals = inbox_.Collect();
  std::erase_if(arrivals, [](const auto& arrival) { return arrival.elements.size() == 1; });
  ASSERT_EQ(arrivals.size(), 1);
  const Elements& elements = arrivals[0].elements;
  ASSERT_EQ(elements.size(), 3);
  EXPECT_EQ(RowsOf(std::get<Rows>(elements[0]).batch),
            RowsOf(BatchOf(kSchema, {"1|key", "-D|1|key"})));
  EXPECT_EQ(RowsOf(std::get<Rows>(elements[2]).batch), RowsOf(BatchOf(kSchema, {"2|key"})));
}

TEST_F(LocalTest, ABlockedProducerHandsOverWhatItHeldForOthers) {
  OutputEdge blocked{.channels = {&side_.exchange->AddLocal({}, kWindow, side_.inboxes[1])}};
  OutputEdge wide{.keys = {{0}}};
  for (int i = 0; i < 16; ++i) {
    wide.channels.push_back(&side_.exchange->AddLocal({}, kWindow, inbox_));
  }
  TaskOutputs outputs({blocked, wide}, 0, kKeyGroups, side_.stop.get_token(), side_.time);
  outputs.Broadcast(Progress{});
  outputs.Flush();
  EXPECT_EQ(Arrived(inbox_).size(), 16);
  outputs.Emit(1, RowNumbered(1));
  const std::jthread canceller([&] {
    inbox_.Wait({});
    side_.stop.request_stop();
  });
  EXPECT_EQ(ErrorOf([&] {
              while (true) outputs.Emit(0, RowNumbered(0));
            }),
            "cancelled");
  EXPECT_EQ(RowsOf(std::get<Rows>(Arrived(inbox_).at(0)).batch), RowsOf(RowNumbered(1)));
}

TEST(ElementTest, TheEndOfTimeKeepsTheLastWatermarkButNotAnEmptyStart) {
  const auto queued_after = [](const Progress& first) {
    Elements queue = {first};
    Enqueue(Progress{kEndOfTime}, queue);
    return queue.size();
  };
  EXPECT_EQ(queued_after({EventTime(Duration(5))}), 2);
  EXPECT_EQ(queued_after({}), 1);
}

TEST(ElementTest, UnreadProgressStaysShortAndKeepsTheOriginsOfItsRises) {
  Elements queue = {Progress{}};
  for (int i = 0; i < 1000; ++i) {
    const EventTime time{Duration(i)};
    Enqueue(Progress{time, Origins::Only(i % 2)}, queue);
    Enqueue(Progress{time, Origins::Only(2)}, queue);
    Enqueue(Progress{time, Origins()}, queue);
  }
  Origins risen = Origins::Only(0);
  risen |= Origins::Only(1);
  ASSERT_EQ(queue.size(), 3);
  EXPECT_EQ(std::get<Progress>(queue[1]), (Progress{EventTime(Duration(999)), risen}));
  EXPECT_EQ(std::get<Progress>(queue[2]), Progress{EventTime(Duration(999))});
}

TEST(FrameTest, DamagedFramesDecodeOrThrow) {
  const std::string bytes =
      EncodePart({1, 2, 3, 4}, {Progress{}, Rows{RowNumbered(5), 9}, proto::Barrier(), EndOfData{}})
          .SerializeAsString();
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random() % 128);
    proto::Frame::Part part;
    if (!part.ParseFromString(damaged)) continue;
    try {
      DecodePart(part, kSchema);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalid);
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

class RemoteTest : public ::testing::Test {
 protected:
  ChannelWriter& Connect(Side& from, uint32_t consumer = 0, uint64_t window = kWindow) {
    const ChannelId id{.consumer = consumer};
    to_.exchange->AddIncoming(id, kWindow, from.peer, std::make_shared<Schema>(kSchema),
                              to_.inboxes[consumer]);
    return from.exchange->AddOutgoing(id, window, to_.peer);
  }

  static std::string ErrorOfWriting(ChannelWriter& writer) {
    return ErrorOf([&] {
      while (true) {
        writer.WriteControl(Progress{});
        writer.Flush();
      }
    });
  }

  const std::unique_ptr<Network> network_ = MakeTcpNetwork({});
  Side from_{*network_, "a", "token"};
  Side to_{*network_, "b", "token"};
};

TEST_F(RemoteTest, AChannelKeepsItsOrderWhileAnotherOnItsStreamIsStalled) {
  constexpr int kBatches = 1000;
  ChannelWriter& stalled = Connect(from_, 1);
  TaskOutputs outputs({{.channels = {&Connect(from_)}}}, 0, kKeyGroups, from_.stop.get_token(),
                      from_.time);
  while (stalled.HasCredit()) stalled.WriteRows(RowNumbered(0), 0);
  stalled.Flush();
  const std::jthread producer([&] {
    for (int i = 0; i < kBatches; ++i) {
      outputs.Broadcast(Progress{EventTime(Duration(-i)), Origins::Only(i % 200)});
      outputs.Emit(0, RowNumbered(i));
    }
    outputs.Broadcast(EndOfData{});
    outputs.Flush();
  });

  Inbox& inbox = to_.inboxes[0];
  for (int seen = 0; seen <= 2 * kBatches;) {
    inbox.Wait({});
    for (const Element& element : Arrived(inbox)) {
      const int i = seen / 2;
      if (i == kBatches) {
        EXPECT_TRUE(std::holds_alternative<EndOfData>(element));
      } else if (seen % 2 == 0) {
        EXPECT_EQ(std::get<Progress>(element),
                  (Progress{EventTime(Duration(-i)), Origins::Only(i % 200)}));
      } else {
        EXPECT_EQ(RowsOf(std::get<Rows>(element).batch), RowsOf(RowNumbered(i)));
        inbox.Consumed(0, std::get<Rows>(element).cost);
      }
      ++seen;
    }
  }
  EXPECT_FALSE(stalled.HasCredit());
}

TEST_F(RemoteTest, ChannelsThatFlushTogetherEachGetTheirOwnRows) {
  const std::array writers = {&Connect(from_, 0), &Connect(from_, 1), &Connect(from_, 2)};
  // The second is too large to share a frame.
  const std::array<std::string, 3> rows = {"0|a", "1|" + std::string(2 << 20, 'b'), "2|c"};
  for (size_t i = 0; i < 3; ++i) writers[i]->WriteRows(BatchOf(kSchema, {rows[i]}), 0);
  ChannelWriter::FlushTogether(writers);
  for (size_t i = 0; i < 3; ++i) {
    to_.inboxes[i].Wait({});
    EXPECT_EQ(RowsOf(std::get<Rows>(Arrived(to_.inboxes[i]).at(0)).batch),
              RowsOf(BatchOf(kSchema, {rows[i]})));
  }
}

TEST_F(RemoteTest, AWrongTokenOrAnotherEpochDeliversNothing) {
  Side stranger(*network_, "c", "other");
  EXPECT_THAT(ErrorOfWriting(Connect(stranger)), HasSubstr("token"));
  Side stale(*network_, "d", "token", 0);
  EXPECT_THAT(ErrorOfWriting(Connect(stale)), HasSubstr("does not run this attempt"));
  EXPECT_THAT(Arrived(to_.inboxes[0]), ElementsAre());
}

TEST_F(RemoteTest, RowsOfAnotherSchemaAreAnError) {
  ChannelWriter& writer = Connect(from_);
  writer.WriteRows(BatchOf({kSchema[0]}, {"1"}), 8);
  writer.Flush();
  EXPECT_EQ(to_.AwaitFailure().code(), ErrorCode::kInvalid);
  EXPECT_EQ(from_.AwaitFailure().code(), ErrorCode::kUnavailable);
}

TEST_F(RemoteTest, RowsWithoutCreditAreAnError) {
  ChannelWriter& writer = Connect(from_, 0, 16 * kWindow);
  for (int i = 0; i < 8; ++i) writer.WriteRows(RowNumbered(i), 0);
  writer.Flush();
  EXPECT_THAT(to_.AwaitFailure().what(), HasSubstr("without credit"));
}

TEST_F(RemoteTest, EachEndHearsThatTheOtherIsGone) {
  Side leaving(*network_, "c", "token");
  ChannelWriter& staying = Connect(from_, 1);
  for (ChannelWriter* writer : {&Connect(leaving), &staying}) {
    writer->WriteControl(Progress{});
    writer->Flush();
  }
  to_.inboxes[0].Wait({});
  to_.inboxes[1].Wait({});
  leaving.exchange.reset();
  EXPECT_EQ(to_.AwaitFailure().code(), ErrorCode::kUnavailable);
  to_.exchange.reset();
  EXPECT_EQ(from_.AwaitFailure().code(), ErrorCode::kUnavailable);
  EXPECT_THAT(ErrorOfWriting(staying), HasSubstr("lost the link"));
}

}  // namespace
}  // namespace weir
