#include "tests/recovery/disturbed_job.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>
#include <utility>

#include "common/base/setting_keys.h"

namespace weir::test {
namespace {

void Set(proto::Plan& plan, std::string_view key, const std::string& value) {
  (*plan.mutable_settings())[std::string(key)] = value;
}

std::set<std::string> KeyedOperatorsOf(const proto::Plan& plan) {
  std::set<std::string> ids;
  for (const proto::Node& node : plan.nodes()) {
    if (node.has_state() && !node.inputs().empty() && !node.has_sink()) {
      ids.insert(node.state().id());
    }
  }
  return ids;
}

std::vector<uint64_t> NumbersOf(const std::string& list) {
  std::vector<uint64_t> numbers;
  for (const auto number : absl::StrSplit(list, ',')) {
    numbers.push_back(std::stoull(std::string(number)));
  }
  return numbers;
}

}  // namespace

DisturbedJob::DisturbedJob(proto::Plan plan, TestCluster& cluster, SteppedSources& sources,
                           Tally& tally)
    : plan_(std::move(plan)), cluster_(cluster), sources_(sources), tally_(tally) {
  Set(plan_, keys::kResultsAfterCheckpoint.name, "true");
  Set(plan_, keys::kCheckpointInterval.name, "1 d");
  Set(plan_, keys::kRestartStrategy.name, "fixed-delay");
  Set(plan_, keys::kFixedDelay.name, "0 ms");
  Set(plan_, keys::kFixedDelayAttempts.name, "100");
  if (!KeyedOperatorsOf(plan_).empty()) ++tally_.keyed_jobs;
  Submit();
}

DisturbedJob::~DisturbedJob() { sources_.Release(); }

void DisturbedJob::Play(std::string_view round) {
  if (saved_all_input_) return;
  try {
    for (const auto step : absl::StrSplit(std::string(round), ' ', absl::SkipEmpty())) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(step, '=');
      Take(parts.first, parts.second);
    }
  } catch (const Error&) {
    // If the job has failed, its reason says more than that of the step.
    if (events_.valid() && cluster_.Cancel(id_).state() == proto::JobStatus::FAILED) AwaitEnd();
    throw;
  }
}

void DisturbedJob::Take(std::string_view step, const std::string& argument) {
  if (step == "read") {
    sources_.Read(NumbersOf(argument));
  } else if (step == "checkpoint") {
    Checkpoint();
  } else if (step == "crash") {
    cluster_.KillTaskManagers();
    cluster_.StartTaskManagers();
    CountRestore();
  } else if (step == "rescale") {
    cluster_.Rescale(id_, std::stoul(argument));
    CountRestore();
  } else if (step == "resume") {
    Resume(argument);
    CountRestore();
  } else if (step == "stop") {
    cluster_.Stop(id_, argument);
  } else {
    throw Invalid("there is no step '{}'", step);
  }
}

void DisturbedJob::Submit() {
  sources_.Hold();
  id_ = cluster_.Submit(plan_);
  events_ = std::async(std::launch::async, [this, id = id_] {
    const absl::Cleanup wake_reads = [this] { sources_.Release(); };
    return cluster_.Watch(id);
  });
  sources_.Read({0});
}

void DisturbedJob::Checkpoint() {
  const std::set<std::string> keyed = KeyedOperatorsOf(plan_);
  const proto::SavepointSummary saved = cluster_.Inspect(cluster_.Checkpoint(id_));
  saved_state_ = std::ranges::any_of(saved.operators(), [&](const auto& stored) {
    return keyed.contains(stored.identity().id()) && stored.bytes() > 0;
  });
  saved_all_input_ = sources_.exhausted();
}

void DisturbedJob::Resume(const std::string& parallelism) {
  cluster_.KillTaskManagers();
  Set(plan_, keys::kRecoveryPath.name, cluster_.Cancel(id_).last_checkpoint());
  Set(plan_, keys::kParallelism.name, parallelism);
  AwaitEnd();
  cluster_.StartTaskManagers();
  Submit();
}

void DisturbedJob::CountRestore() {
  sources_.Read({0});  // Every source task has restored.
  ++tally_.restores;
  if (saved_state_) ++tally_.with_state;
  if (saved_state_ && !saved_all_input_) ++tally_.mid_input;
}

void DisturbedJob::AwaitEnd() {
  for (const proto::JobEvent& event : events_.get()) {
    if (event.has_batch()) batches_.push_back(event.batch());
    if (event.has_notice()) fmt::print(stderr, "{}\n", event.notice());
    if (event.ended().state() == proto::JobStatus::FAILED) {
      throw Invalid("{}", event.ended().detail());
    }
  }
}

std::vector<std::string> DisturbedJob::Finish() {
  sources_.Release();
  AwaitEnd();
  return std::move(batches_);
}

}  // namespace weir::test
