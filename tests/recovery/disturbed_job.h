#pragma once

#include <cstdint>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "tests/recovery/stepped_sources.h"
#include "tests/recovery/test_cluster.h"

namespace weir::test {

struct Tally {
  uint64_t keyed_jobs = 0;  // With an operator that has keyed state.
  uint64_t restores = 0;
  uint64_t with_state = 0;  // Restores from a checkpoint that has keyed state.
  uint64_t mid_input = 0;   // Those of them that had input left to read.
};

// One job, which moves only by the steps that main.cc lists.
class DisturbedJob {
 public:
  // Submits the plan. All references must outlive the job.
  DisturbedJob(proto::Plan plan, TestCluster& cluster, SteppedSources& sources, Tally& tally);
  ~DisturbedJob();

  // Takes steps that spaces divide, unless the last checkpoint covers all input.
  void Play(std::string_view round);

  // Lets the job run to its end, and returns the batches of a SELECT. Throws if it fails.
  std::vector<std::string> Finish();

 private:
  void Take(std::string_view step, const std::string& argument);
  void Submit();
  void Checkpoint();
  void Resume(const std::string& parallelism);
  void CountRestore();
  void AwaitEnd();

  proto::Plan plan_;
  TestCluster& cluster_;
  SteppedSources& sources_;
  Tally& tally_;

  std::string id_;
  std::future<std::vector<proto::JobEvent>> events_;
  std::vector<std::string> batches_;
  bool saved_state_ = false;
  bool saved_all_input_ = false;
};

}  // namespace weir::test
