#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/base/settings.h"
#include "jobmanager/planner/logical/plan.h"
#include "proto/plan.pb.h"

namespace weir::planner {

// Appends the nodes of a physical plan. The last one that is added for a logical node stands for
// it.
class PlanWriter {
 public:
  // `settings` must outlive it.
  explicit PlanWriter(const Settings& settings) : settings_(settings) {}

  const Settings& settings() const { return settings_; }
  proto::Plan& plan() { return plan_; }
  uint32_t last_id() const { return static_cast<uint32_t>(plan_.nodes_size() - 1); }

  // With the output and the state of `node`, the job's parallelism, and FORWARD inputs.
  proto::Node& Add(const std::string& name, const Node& node);
  // With the parallelism of its input, so that both run in one task.
  proto::Node& AddChained(const std::string& name, const Node& node);

  // Gives the job's late-row sink, if it has one, what `added` finds late.
  void KeepLateRows(const Node& node, proto::Node& added) const;
  // Hashes each updating input that changes parallelism, since a retraction must follow its row.
  void KeepChangesInOrder(const Node& node, proto::Node& added,
                          std::span<const uint32_t> keys = {}) const;

 private:
  const Settings& settings_;
  proto::Plan plan_;
  std::unordered_map<const Node*, uint32_t> ids_;
};

std::vector<uint32_t> FirstColumns(size_t count);
void HashOn(std::span<const uint32_t> keys, proto::Input& input);

// "(TUMBLE, region, item)": enough to tell the operators of a job apart in its status.
std::string Label(std::string kind, std::span<const uint32_t> keys, const Schema& schema);

void AddAggregate(const Aggregate& aggregate, const Node& node, PlanWriter& writer);
void AddWindowAssign(const WindowAssign& assign, const Node& node, PlanWriter& writer);
void AddJoin(const Join& join, const Node& node, PlanWriter& writer);
void AddOver(const Over& over, const Node& node, PlanWriter& writer);

}  // namespace weir::planner
