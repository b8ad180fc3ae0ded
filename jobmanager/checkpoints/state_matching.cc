#include "jobmanager/checkpoints/state_matching.h"

#include <fmt/format.h>

#include <set>
#include <string_view>
#include <utility>

namespace weir {
namespace {

using Reported = proto::RestoreReport::Operator;
using Snapshot = proto::OperatorSnapshot;

// The parts of `identity` that `other` lacks, as a list for people.
std::string PartsMissingFrom(const proto::StateIdentity& other,
                             const proto::StateIdentity& identity) {
  const std::set<std::string_view> present(other.parts().begin(), other.parts().end());
  std::vector<std::string_view> missing;
  for (const std::string& part : identity.parts()) {
    if (!present.contains(part)) missing.push_back(part);
  }
  return fmt::format("{}", fmt::join(missing, ", "));
}

size_t CountItems(const Snapshot& snapshot) {
  size_t count = 0;
  for (const proto::SubtaskSnapshot& subtask : snapshot.subtasks()) count += subtask.items_size();
  return count;
}

std::string_view HowItStarts(const proto::Node& node) {
  if (node.has_scan()) return "starts reading where a new job would";
  if (node.has_sink()) return "gets only the rows from the saved source positions on";
  return "starts empty, at the saved source positions";
}

std::string WhyNotResumable(proto::CheckpointKind kind) {
  if (kind == proto::FINAL) {
    return "it is the last checkpoint of a job that finished, and holds no state to go on from";
  }
  if (kind == proto::DRAIN) {
    return "the job was stopped with --drain, which fired all its windows, so going on would give "
           "wrong results";
  }
  return "";
}

class Matcher {
 public:
  explicit Matcher(const proto::CheckpointMetadata& metadata) : metadata_(metadata) {
    for (const Snapshot& stored : metadata.operators()) {
      unclaimed_.emplace(stored.identity().id(), &stored);
    }
  }

  void Claim(uint32_t index, const proto::Node& node) {
    const proto::StateIdentity& identity = node.state();
    const auto found = unclaimed_.find(identity.id());
    if (found == unclaimed_.end()) {
      Report(identity, Reported::NEW, std::string(HowItStarts(node)));
      match_.notices.push_back(
          fmt::format("{} is new: it {}", identity.description(), HowItStarts(node)));
      return;
    }
    const Snapshot& stored = *found->second;
    unclaimed_.erase(found);
    if (const std::string lacking = PartsMissingFrom(stored.identity(), identity);
        !lacking.empty()) {
      Lose(stored,
           fmt::format("it lacks {}, and starting that empty would give wrong results", lacking));
      Report(identity, Reported::NEW, std::string(HowItStarts(node)));
      return;
    }
    match_.kept.emplace(index, &stored);
    const std::string removed = PartsMissingFrom(identity, stored.identity());
    Report(identity, Reported::KEPT, removed.empty() ? "" : "without " + removed);
    if (!removed.empty()) {
      match_.notices.push_back(
          fmt::format("{} keeps its state, without {}", identity.description(), removed));
    }
  }

  StateMatch Finish(bool allow_loss) && {
    for (const Snapshot& stored : metadata_.operators()) {
      if (unclaimed_.contains(stored.identity().id())) Abandon(stored);
    }
    std::string refusal = WhyNotResumable(metadata_.kind());
    if (refusal.empty() && !losses_.empty() && !allow_loss) {
      refusal = fmt::format(
          "state would be lost:\n  {}\nPass -n (execution.state-recovery.ignore-unclaimed-state) "
          "to go on without it",
          fmt::join(losses_, "\n  "));
    }
    for (const std::string& loss : losses_)
      match_.notices.push_back("dropped the state of " + loss);
    match_.report.set_refusal(std::move(refusal));
    return std::move(match_);
  }

 private:
  void Abandon(const Snapshot& stored) {
    if (stored.role() == Snapshot::SOURCE) {
      Lose(stored, "the job no longer reads this table");
    } else if (stored.role() != Snapshot::SINK) {
      Lose(stored,
           "no operator of the job matches it; it was removed, or its input, keys or window "
           "changed");
    } else if (const size_t pending = CountItems(stored); pending > 0) {
      Lose(stored, fmt::format("the job no longer writes this, and {} of its commits may be "
                               "pending",
                               pending));
    } else {
      Report(stored.identity(), Reported::DROPPED, "it has nothing left to commit");
      match_.notices.push_back(
          fmt::format("{} is no longer part of the job", stored.identity().description()));
    }
  }

  void Lose(const Snapshot& stored, const std::string& reason) {
    Report(stored.identity(), Reported::DROPPED, reason);
    losses_.push_back(fmt::format("{}: {}", stored.identity().description(), reason));
  }

  void Report(const proto::StateIdentity& identity, Reported::Outcome outcome,
              const std::string& detail) {
    Reported& reported = *match_.report.add_operators();
    reported.set_description(identity.description());
    reported.set_outcome(outcome);
    reported.set_detail(detail);
  }

  const proto::CheckpointMetadata& metadata_;
  std::map<std::string_view, const Snapshot*> unclaimed_;
  std::vector<std::string> losses_;
  StateMatch match_;
};

}  // namespace

StateMatch MatchState(const proto::Plan& plan, const proto::CheckpointMetadata& metadata,
                      bool allow_loss) {
  Matcher matcher(metadata);
  for (int index = 0; index < plan.nodes_size(); ++index) {
    if (plan.nodes(index).has_state()) matcher.Claim(index, plan.nodes(index));
  }
  return std::move(matcher).Finish(allow_loss);
}

}  // namespace weir
