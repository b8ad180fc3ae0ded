#include "jobmanager/planner/physical/plan_writer.h"

#include <absl/strings/str_join.h>

#include <numeric>

#include "common/base/setting_keys.h"
#include "common/data/type_proto.h"

namespace weir::planner {

proto::Node& PlanWriter::Add(const std::string& name, const Node& node) {
  proto::Node& added = *plan_.add_nodes();
  ids_[&node] = last_id();
  added.set_name(name);
  for (const NodePtr& input : node.inputs) added.add_inputs()->set_node(ids_.at(input.get()));
  *added.mutable_output() = ToProto(node.schema);
  added.set_updates(node.updates != nullptr);
  if (!node.state.id.empty()) {
    added.mutable_state()->set_id(node.state.id);
    added.mutable_state()->set_description(node.state.description);
  }
  return added;
}

proto::Node& PlanWriter::AddChained(const std::string& name, const Node& node) {
  proto::Node& added = Add(name, node);
  added.set_parallelism(plan_.nodes(static_cast<int>(added.inputs(0).node())).parallelism());
  return added;
}

void PlanWriter::KeepLateRows(const Node& node, proto::Node& added) const {
  added.set_keeps_late_rows(WaitsForWatermarks(node) && settings_.Find(keys::kLateRowsPath));
}

void PlanWriter::KeepChangesInOrder(const Node& node, proto::Node& added,
                                    std::span<const uint32_t> keys) const {
  const std::vector<uint32_t> all = FirstColumns(node.schema.size());
  for (proto::Input& input : *added.mutable_inputs()) {
    const proto::Node& producer = plan_.nodes(static_cast<int>(input.node()));
    if (producer.updates() && producer.parallelism() != added.parallelism()) {
      HashOn(keys.empty() ? std::span(all) : keys, input);
    }
  }
}

std::vector<uint32_t> FirstColumns(size_t count) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

void HashOn(std::span<const uint32_t> keys, proto::Input& input) {
  input.set_distribution(proto::Input::HASH);
  input.mutable_keys()->Assign(keys.begin(), keys.end());
}

std::string Label(std::string kind, std::span<const uint32_t> keys, const Schema& schema) {
  constexpr size_t kMostParts = 4;
  std::vector<std::string> parts;
  if (!kind.empty()) parts.push_back(std::move(kind));
  for (size_t i = 0; i < keys.size() && parts.size() < kMostParts; ++i) {
    parts.push_back(schema[keys[i]].name);
  }
  return parts.empty() ? "" : "(" + absl::StrJoin(parts, ", ") + ")";
}

}  // namespace weir::planner
