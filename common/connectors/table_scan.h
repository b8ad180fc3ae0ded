#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/connectors/connector.h"
#include "proto/plan.pb.h"

namespace weir {

proto::Table ToProto(const TableSpec& table);
TableSpec FromProto(const proto::Table& table);

// The splits of a new job's scan, as serialized proto::SplitState, in the order in which to deal
// them out round-robin: by first timestamp. Each holds the watermark 1 ms below what its first row
// implies. Reads from the source, so it may be slow or throw.
std::vector<std::string> PlanSplits(const proto::Scan& scan, uint32_t parallelism);

}  // namespace weir
