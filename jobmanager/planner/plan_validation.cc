#include "jobmanager/planner/plan_validation.h"

#include <algorithm>
#include <set>

#include "common/base/settings.h"
#include "common/base/text.h"
#include "common/data/key_group.h"
#include "common/data/type_proto.h"
#include "jobmanager/planner/validation/operators.h"

namespace weir {
namespace validation {
namespace {

// Chained operators call each other, so this bounds a task's stack.
constexpr size_t kMaxDepth = 2048;

class Validator {
 public:
  explicit Validator(const proto::Plan& plan) : plan_(plan) {}

  void Run() {
    ForEachNode([&](const proto::Node& node, int /*id*/) { Check(node); });
    ForEachNode([&](const proto::Node& node, int id) {
      Require(consumed_.contains({id, false}) || IsSink(node), "nothing reads its output");
      Require(consumed_.contains({id, true}) || !node.keeps_late_rows(),
              "nothing reads its late rows");
      Require(!node.has_collect() || id + 1 == plan_.nodes_size(),
              "a Collect must be the last node");
    });
  }

 private:
  template <typename Visit>
  void ForEachNode(const Visit& visit) const {
    for (int id = 0; id < plan_.nodes_size(); ++id) {
      try {
        visit(plan_.nodes(id), id);
      } catch (const Error& error) {
        throw error.In(fmt::format("node {} {} of the plan", id, Quoted(plan_.nodes(id).name())));
      }
    }
  }

  static bool IsSink(const proto::Node& node) { return node.has_sink() || node.has_collect(); }

  const proto::Node& Producer(const proto::Input& input) const {
    return plan_.nodes(static_cast<int>(input.node()));
  }

  const Stream& StreamOf(const proto::Input& input) const {
    return input.late_rows() ? late_rows_ : streams_[input.node()];
  }

  void Check(const proto::Node& node) {
    Require(node.parallelism() <= kMostKeyGroups, "its parallelism is too high");
    CheckInputs(node);
    CheckState(node);
    Require(!node.keeps_late_rows() || FindsLateRows(node), "it has no late rows to keep");
    std::vector<Stream> inputs;
    for (const proto::Input& input : node.inputs()) inputs.push_back(StreamOf(input));
    const Stream derived = Derive(node, inputs);
    Schema output = FromProto(node.output());
    RequireSameValues(output, derived.schema, "its output");
    Require(node.updates() == derived.updates, "`updates` disagrees with its operator and inputs");
    streams_.push_back({std::move(output), node.updates()});
  }

  void CheckInputs(const proto::Node& node) {
    const int inputs = node.has_scan() ? 0 : node.has_window_join() ? 2 : 1;
    Require(node.inputs_size() == inputs || (node.has_union_all() && node.inputs_size() > inputs),
            "it has the wrong number of inputs");
    size_t depth = 1;
    for (const proto::Input& input : node.inputs()) {
      Require(input.node() < streams_.size(), "its inputs must come before it");
      const proto::Node& producer = Producer(input);
      Require(!IsSink(producer), "it reads from a sink");
      Require(!input.late_rows() || producer.keeps_late_rows(), "its input keeps no late rows");
      Require((GivesPartials(producer) && !input.late_rows()) == ReadsPartials(node),
              "a PartialAggregate must be followed by a FinalAggregate, with at most a "
              "SpreadDistinct between them");
      if (ReadsPartials(node)) CheckStages(producer, node);
      Require(proto::Input::Distribution_IsValid(input.distribution()),
              "its distribution is unknown");
      const bool hashed = input.distribution() == proto::Input::HASH;
      Require(hashed || input.keys().empty(), "only a HASH input has keys");
      ColumnsAt(StreamOf(input).schema, input.keys());
      Require(
          !StreamOf(input).updates || hashed || StaysInSubtask(input, node),
          "an updating stream must not be rebalanced, since a retraction could overtake its row");
      consumed_.emplace(input.node(), input.late_rows());
      depth = std::max(depth, depths_[input.node()] + 1);
    }
    if (depth > kMaxDepth) throw Invalid("more than {} operators are chained", kMaxDepth);
    depths_.push_back(depth);
  }

  bool StaysInSubtask(const proto::Input& input, const proto::Node& consumer) const {
    return input.distribution() == proto::Input::FORWARD &&
           Producer(input).parallelism() == consumer.parallelism();
  }

  void CheckState(const proto::Node& node) {
    if (!HasState(node)) {
      Require(!node.has_state(), "it has a state id, but no state");
      return;
    }
    Require(!node.state().id().empty(), "it has no state id");
    Require(state_ids_.insert(node.state().id()).second, "another node has its state id");
  }

  const proto::Plan& plan_;
  const Stream late_rows_{{{"line", Type::String()}}};
  std::set<std::pair<int, bool>> consumed_;  // A node, and whether its late rows are meant.
  std::vector<Stream> streams_;              // Of the nodes that are checked so far.
  std::vector<size_t> depths_;
  std::set<std::string> state_ids_;
};

}  // namespace
}  // namespace validation

void ValidatePlan(const proto::Plan& plan) {
  if (plan.format_version() != kPlanFormatVersion) {
    throw Invalid("the plan has format version {}, but this release of Weir reads version {}",
                  plan.format_version(), kPlanFormatVersion);
  }
  constexpr int kMaxNodes = 20'000;
  if (plan.nodes().empty() || plan.nodes_size() > kMaxNodes) {
    throw Invalid("a plan has 1 to {} nodes, but this one has {}", kMaxNodes, plan.nodes_size());
  }
  Settings::From(plan.settings());
  validation::Validator(plan).Run();
}

}  // namespace weir
