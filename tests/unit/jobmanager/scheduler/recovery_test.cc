#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "tests/unit/jobmanager/scheduler/simulation.h"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using State = proto::JobStatus;

class Recovery : public ::testing::Test, public Simulation {
 protected:
  void Push(const std::string& batch, uint64_t after_checkpoint, Reply<Done> reply) {
    proto::PushResultsRequest request;
    *request.mutable_attempt() = worker_.attempt;
    request.set_batch(batch);
    request.set_after_checkpoint(after_checkpoint);
    dispatcher().PushResults(request, std::move(reply));
  }

  void Push(const std::string& batch, uint64_t after_checkpoint = 0) {
    Push(batch, after_checkpoint, Caught<Done>().reply());
  }

  // The batches, and "end" for the status.
  static std::vector<std::string> Read(JobFeed& feed) {
    Caught<JobEvents> events;
    feed.Next(0, events.reply());
    std::vector<std::string> read;
    for (const proto::JobEvent& event : events.value()) {
      if (!event.has_notice()) read.push_back(event.has_ended() ? "end" : event.batch());
    }
    return read;
  }

  FakeWorker& worker_ = AddWorker(2);
};

TEST_F(Recovery, AJobWaitsForSlotsSaysSoAndSpreadsOverWorkers) {
  const std::string id = Submit({{"parallelism.default", "4"}});
  EXPECT_EQ(Status(id).state(), State::CREATED);
  EXPECT_THAT(Status(id).detail(), HasSubstr("needs 4, and 2 of 2 are free"));
  EXPECT_THAT(Notices(id), HasSubstr("waiting for slots"));
  const FakeWorker& large = AddWorker(8);
  EXPECT_EQ(Status(id).state(), State::RUNNING);
  EXPECT_EQ(worker_.deploys.at(0).restores_size(), 2);
  EXPECT_EQ(large.deploys.at(0).restores_size(), 2);
}

TEST_F(Recovery, ARestartingJobKeepsItsSlotsFromOneThatWaits) {
  const std::string first = Submit({{"parallelism.default", "2"}});
  const std::string second = Submit();
  worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
  Advance(1s);
  EXPECT_EQ(Status(first).state(), State::RUNNING);
  EXPECT_EQ(Status(second).state(), State::CREATED);
  dispatcher().Cancel(first, Caught<State>().reply());
  Settle();
  EXPECT_EQ(Status(second).state(), State::RUNNING);
}

TEST_F(Recovery, AWaitingJobCanBeScaledDown) {
  const std::string id = Submit({{"parallelism.default", "4"}});
  Caught<State> rescaled;
  dispatcher().Find(id).Rescale(2, rescaled.reply());
  Settle();
  EXPECT_EQ(rescaled.value().state(), State::RUNNING);
}

TEST_F(Recovery, ARestartBeforeTheFirstCheckpointGetsTheSameSplits) {
  Submit({{"parallelism.default", "2"}});
  worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
  Advance(1s);
  ASSERT_EQ(worker_.deploys.size(), 2);
  for (const int subtask : {0, 1}) {
    EXPECT_EQ(worker_.deploys[0].restores(subtask).state().items(0),
              worker_.deploys[1].restores(subtask).state().items(0));
  }
}

TEST_F(Recovery, AnErrorThatWouldRecurFailsTheJobAndNamesItsCheckpoint) {
  const std::string id = Submit();
  Advance(10s);
  worker_.Fail(proto::Failure::INVALID, "bids.csv:7: bad row");
  Settle();
  EXPECT_EQ(Status(id).state(), State::FAILED);
  EXPECT_EQ(Status(id).detail(), "bids.csv:7: bad row");
  RestartJobManager();
  EXPECT_EQ(Status(id).state(), State::FAILED);
  EXPECT_EQ(Listing(id), "chk-1 shared");
  AddWorker();
  EXPECT_EQ(Status(Submit({{"execution.savepoint.path", Status(id).last_checkpoint()}})).state(),
            State::RUNNING);
}

TEST_F(Recovery, ASilentWorkerIsDroppedAndWhatItSaysLaterIsIgnored) {
  const std::string id = Submit();
  const FakeWorker& other = AddWorker();
  worker_.holds_barriers = true;
  Advance(10s);
  worker_.frozen = true;
  Advance(31s);
  EXPECT_TRUE(worker_.closed);
  EXPECT_TRUE(other.running);
  EXPECT_THAT(Notices(id), HasSubstr("worker0:1: it was silent for 30000 ms"));
  worker_.PassBarriers();
  Settle();
  EXPECT_EQ(Status(id).completed_checkpoints(), 0);
}

TEST_F(Recovery, MessagesOfAnOldEpochAreIgnored) {
  const std::string id = Submit();
  const proto::Attempt old = worker_.attempt;
  worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
  Advance(1s);
  EXPECT_GT(worker_.attempt.epoch(), old.epoch());
  worker_.attempt = old;
  worker_.EndInput();
  worker_.Fail(proto::Failure::INVALID, "from the past");
  Advance(10s);  // Its answers to the barrier carry the old epoch too.
  EXPECT_EQ(Status(id).state(), State::RUNNING);
  EXPECT_EQ(Status(id).completed_checkpoints(), 0);
}

TEST_F(Recovery, TheNextAttemptWaitsForTheLiveWorkersOfTheLast) {
  FakeWorker& doomed = AddWorker(2);
  Submit({{"parallelism.default", "2"}});
  worker_.hangs_on_release = true;
  doomed.Kill();
  Advance(20s);
  EXPECT_EQ(worker_.deploys.size(), 1);
  proto::WorkerMessage released;
  released.mutable_released();
  worker_.Say(released);
  Advance(1s);
  EXPECT_EQ(worker_.deploys.size(), 2);
}

TEST_F(Recovery, CancelAnswersEvenIfTasksHangAndTheDiskIsFull) {
  const std::string id = Submit();
  worker_.hangs_on_release = true;
  files.full = true;
  Caught<State> cancelled;
  dispatcher().Cancel(id, cancelled.reply());
  Advance(5s);
  EXPECT_EQ(cancelled.value().state(), State::CANCELED);
  RestartJobManager();
  EXPECT_THAT(dispatcher().List().jobs(), IsEmpty());
}

TEST_F(Recovery, TheRestartStrategyCanGiveUp) {
  const std::string id = Submit({{"restart-strategy", "fixed-delay"}});
  for (int failures = 0; failures < 2; ++failures) {
    worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
    Advance(1s);
  }
  EXPECT_EQ(Status(id).state(), State::FAILED);
  EXPECT_EQ(Status(id).detail(), "link down; restart-strategy allows no further restart");
}

TEST_F(Recovery, LateRowsCountOnceAcrossRestarts) {
  const std::string id = Submit();
  worker_.late_rows = 3;
  Advance(10s);
  RestartJobManager();
  FakeWorker& next = AddWorker();
  next.late_rows = 2;
  Advance(10s);
  next.Fail(proto::Failure::UNAVAILABLE, "link down");
  Advance(1s);
  next.late_rows = 1;
  next.EndInput();
  Settle();
  EXPECT_EQ(Status(id).operators(1).late_rows(), 6);
}

TEST_F(Recovery, ANewJobManagerResumesWithFreshIds) {
  const std::string id = Submit();
  Advance(10s);
  worker_.holds_barriers = true;
  Advance(10s);
  RestartJobManager();
  EXPECT_EQ(Listing(id), "chk-1 shared");
  const FakeWorker& next = AddWorker();
  EXPECT_EQ(next.attempt.job_id(), id);
  EXPECT_GT(next.attempt.epoch(), worker_.attempt.epoch());
  EXPECT_THAT(next.deploys.at(0).restores(0).state().directory(), EndsWith("chk-1"));
  Advance(10s);
  EXPECT_GT(next.barriers.at(0).checkpoint_id(), 2);
}

TEST_F(Recovery, ALostFileFailsTheJobByNameAndNeverStepsBack) {
  for (const char* lost : {"chk-2/_metadata", "shared/2-0"}) {
    const std::string id = Submit({{"execution.checkpointing.num-retained", "2"}});
    Advance(20s);
    files.Remove(folder() / id / lost);
    worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
    Advance(1s);
    EXPECT_EQ(Status(id).state(), State::FAILED);
    EXPECT_THAT(Status(id).detail(), HasSubstr(std::string(lost) + " is missing"));
    EXPECT_EQ(Listing(id), "chk-1 chk-2 shared");
  }
}

TEST_F(Recovery, ADamagedJobRecordShowsAsAFailedJob) {
  const std::string id = Submit();
  Advance(10s);
  std::filesystem::resize_file(folder() / "_jobs" / id, 40);
  RestartJobManager();
  EXPECT_EQ(Status(id).state(), State::FAILED);
  EXPECT_THAT(Status(id).detail(), HasSubstr("_jobs/" + id + " is truncated"));
  EXPECT_EQ(Listing(id), "chk-1 shared");
}

TEST_F(Recovery, RemembersABoundedNumberOfEndedJobs) {
  for (size_t i = 0; i <= Dispatcher::kMostEndedJobs; ++i) {
    dispatcher().Cancel(Submit(), Caught<State>().reply());
    Settle();
  }
  EXPECT_EQ(dispatcher().List().jobs_size(), Dispatcher::kMostEndedJobs);
  EXPECT_EQ(files.List(folder() / "_jobs").size(), Dispatcher::kMostEndedJobs);
}

TEST_F(Recovery, ASelectHasBackpressureAndDeliversAllBeforeItsEnd) {
  const std::string id = Submit({}, Output::kClient);
  const auto feed = dispatcher().Watch(id);
  const std::string large(JobFeed::kMostBufferedBytes, 'x');
  Caught<Done> accepted;
  Push(large, 0, accepted.reply());
  EXPECT_FALSE(accepted.answered());
  EXPECT_EQ(Read(*feed).size(), 1);
  EXPECT_TRUE(accepted.answered());
  Push("last");
  worker_.EndInput();
  Settle();
  EXPECT_THAT(Read(*feed), ElementsAre("last", "end"));
  EXPECT_THROW(dispatcher().Watch(id), Error);
}

TEST_F(Recovery, ASelectRestartsOnlyUntilItHasShownRows) {
  const std::string id = Submit({}, Output::kClient);
  worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
  Advance(1s);
  EXPECT_EQ(Status(id).state(), State::RUNNING);
  Push("row");
  worker_.declines = true;
  Advance(20s);
  EXPECT_EQ(Status(id).state(), State::RUNNING);
  worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
  Settle();
  EXPECT_EQ(Status(id).state(), State::FAILED);
  EXPECT_THAT(Status(id).detail(), HasSubstr("has shown rows"));
}

TEST_F(Recovery, HeldRowsAreShownOnceAsCheckpointsComplete) {
  const std::string id = Submit({{"execution.results.after-checkpoint", "true"}}, Output::kClient);
  const auto feed = dispatcher().Watch(id);
  Push("before", 0);
  Push("after", 1);
  Advance(10s);
  EXPECT_THAT(Read(*feed), ElementsAre("before"));
  for (int failures = 0; failures < 2; ++failures) {
    worker_.Fail(proto::Failure::UNAVAILABLE, "link down");
    Settle();
    EXPECT_THROW(Push("stale"), Error);
    Advance(2s);
    Push("after");
  }
  worker_.EndInput();
  Settle();
  EXPECT_THAT(Read(*feed), ElementsAre("after", "end"));
}

TEST_F(Recovery, ASelectEndsWithoutItsWatcher) {
  const std::string left = Submit({}, Output::kClient);
  dispatcher().Watch(left);
  dispatcher().Unwatch(left);
  Settle();
  EXPECT_EQ(Status(left).state(), State::CANCELED);
  const std::string unwatched = Submit({}, Output::kClient);
  Advance(Dispatcher::kWatcherPatience);
  EXPECT_EQ(Status(unwatched).state(), State::CANCELED);
  EXPECT_EQ(Listing(unwatched), "(none)");
  const std::string orphaned = Submit({}, Output::kClient);
  RestartJobManager();
  EXPECT_EQ(Status(orphaned).state(), State::FAILED);
}

enum class Victim : uint8_t { kWorker, kJobManager };
enum class End : uint8_t { kInputEnds, kStop, kDrain };

// Crashes after `steps` steps of ending the job. Returns whether the job had not ended by then.
bool CrashWhileEnding(Victim victim, End end, int steps) {
  Simulation simulation;
  FakeWorker& first = simulation.AddWorker();
  const std::string id = simulation.Submit({{"parallelism.default", "2"}});
  simulation.Advance(10s);
  Caught<std::string> stop;
  if (end == End::kInputEnds) {
    first.EndInput();
  } else {
    simulation.dispatcher().Find(id).Stop("", end == End::kDrain, stop.reply());
  }
  for (int step = 0; step < steps; ++step) {
    if (!simulation.Step()) return false;
    EXPECT_TRUE(!stop.answered() || first.committed.size() == 4);
  }
  victim == Victim::kWorker ? first.Kill() : simulation.RestartJobManager();
  const FakeWorker& second = simulation.AddWorker();
  simulation.Advance(1s);

  std::set<std::string> committed(first.committed.begin(), first.committed.end());
  committed.insert(second.committed.begin(), second.committed.end());
  const State status = simulation.Status(id);
  if (status.state() == State::RUNNING) {
    EXPECT_THAT(committed, ElementsAre("1-0", "1-1"));
    EXPECT_FALSE(second.deploys.at(0).sources_paused());
  } else {
    EXPECT_EQ(status.state(), State::FINISHED);
    EXPECT_THAT(committed, ElementsAre("1-0", "1-1", "2-0", "2-1"));
    for (const proto::Deploy& deploy : second.deploys) EXPECT_TRUE(deploy.sources_paused());
    EXPECT_THAT(second.barriers, IsEmpty());
    EXPECT_EQ(simulation.Listing(id), "(none)");
    EXPECT_EQ(simulation.files.Exists(status.last_savepoint()), end != End::kInputEnds);
  }
  if (victim == Victim::kWorker && end != End::kInputEnds) {
    if (status.state() == State::FINISHED) {
      EXPECT_EQ(stop.value(), status.last_savepoint());
    } else {
      EXPECT_THAT(stop.error(), HasSubstr("no savepoint was taken"));
    }
  }
  return true;
}

TEST(CrashAtEveryStep, AJobEitherRunsOnOrFinishesItsCommitWithoutReading) {
  for (const Victim victim : {Victim::kWorker, Victim::kJobManager}) {
    for (const End end : {End::kInputEnds, End::kStop, End::kDrain}) {
      for (int steps = 0;; ++steps) {
        SCOPED_TRACE(fmt::format("victim {}, end {}, step {}", static_cast<int>(victim),
                                 static_cast<int>(end), steps));
        if (!CrashWhileEnding(victim, end, steps)) break;
      }
    }
  }
}

}  // namespace
}  // namespace weir::testing
