#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/base/error.h"
#include "jobmanager/scheduler/execution_graph.h"
#include "jobmanager/scheduler/restart_strategy.h"
#include "jobmanager/store/folder_lock.h"
#include "tests/support/temporary_folder.h"

namespace weir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct NodeShape {
  std::vector<uint32_t> inputs;
  proto::Input::Distribution distribution = proto::Input::FORWARD;
  uint32_t parallelism = 0;
};

std::string Chained(const std::vector<NodeShape>& shapes) {
  proto::Plan plan;
  for (const NodeShape& shape : shapes) {
    proto::Node& node = *plan.add_nodes();
    node.set_parallelism(shape.parallelism);
    for (const uint32_t from : shape.inputs) {
      proto::Input& input = *node.add_inputs();
      input.set_node(from);
      input.set_distribution(shape.distribution);
    }
  }
  const ExecutionGraph graph = ChainNodes(plan, 2, 128);
  std::string text;
  for (const proto::Vertex& vertex : graph.vertices) {
    text += fmt::format("[{}]x{} ", fmt::join(vertex.nodes(), " "), vertex.parallelism());
  }
  return fmt::format("{}in {} slots", text, graph.slots);
}

TEST(Chaining, JoinsOnlyForwardInputsFromOneVertexOfEqualParallelism) {
  EXPECT_EQ(Chained({{}, {{0}}, {{1}, proto::Input::HASH}, {{2}}}), "[0 1]x2 [2 3]x2 in 2 slots");
  EXPECT_EQ(Chained({{}, {{0}}, {{0}}, {{1, 2}}}), "[0 1 2 3]x2 in 2 slots");
  EXPECT_EQ(Chained({{}, {}, {{0, 1}}, {{0}}}), "[0 3]x2 [1]x2 [2]x2 in 2 slots");
  EXPECT_EQ(Chained({{}, {{0}, proto::Input::FORWARD, 5}}), "[0]x2 [1]x5 in 5 slots");
  EXPECT_EQ(Chained({{}, {{0}, proto::Input::REBALANCE}}), "[0]x2 [1]x2 in 2 slots");
  EXPECT_THROW(Chained({{{}, proto::Input::FORWARD, 129}}), Error);
}

// The delay in milliseconds for a failure at each of the seconds, or -1 for giving up.
std::vector<int64_t> Delays(const Settings::Map& settings, const std::vector<int>& seconds) {
  const auto strategy = MakeRestartStrategy(Settings::From(settings), 1);
  std::vector<int64_t> delays;
  for (const int second : seconds) {
    const auto delay = strategy->OnFailure(Instant(std::chrono::seconds(second)));
    delays.push_back(delay ? delay->count() : -1);
  }
  return delays;
}

TEST(RestartStrategy, FollowsItsSettings) {
  EXPECT_THAT(Delays({{"restart-strategy", "none"}}, {0}), ElementsAre(-1));
  EXPECT_THAT(Delays({{"restart-strategy.type", "fixed-delay"},
                      {"restart-strategy.fixed-delay.attempts", "2"},
                      {"restart-strategy.fixed-delay.delay", "3 s"}},
                     {0, 9000, 18000}),
              ElementsAre(3000, 3000, -1));
  EXPECT_THAT(Delays({{"restart-strategy.type", "failure-rate"}}, {0, 61, 130, 140}),
              ElementsAre(1000, 1000, 1000, -1));
  EXPECT_THAT(Delays({{"restart-strategy.exponential-delay.jitter-factor", "0"},
                      {"restart-strategy.exponential-delay.max-backoff", "2 s"},
                      {"restart-strategy.exponential-delay.attempts-before-reset-backoff", "3"}},
                     {0, 10, 20, 4000, 4010, 4020, 4030}),
              ElementsAre(1000, 1500, 2000, 1000, 1500, 2000, -1));
}

TEST(RestartStrategy, ByDefaultNeverGivesUpAndWaitsAtMostAMinute) {
  const std::vector<int64_t> delays = Delays({}, std::vector<int>(5000, 0));
  EXPECT_THAT(delays, ::testing::Each(::testing::AllOf(::testing::Ge(900), ::testing::Le(60000))));
}

TEST(FolderLock, HasOneOwnerAtATime) {
  const TemporaryFolder folder;
  {
    const FolderLock first(folder.path());
    EXPECT_THAT([&] { FolderLock second(folder.path()); },
                ::testing::ThrowsMessage<Error>(HasSubstr("another job manager")));
  }
  EXPECT_NO_THROW(FolderLock successor(folder.path()));
}

}  // namespace
}  // namespace weir::testing
