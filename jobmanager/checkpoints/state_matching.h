#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "proto/checkpoint.pb.h"
#include "proto/job_service.pb.h"
#include "proto/plan.pb.h"

namespace weir {

// Which stored state each operator of a plan starts from.
struct StateMatch {
  std::map<uint32_t, const proto::OperatorSnapshot*> kept;  // By node; points into the metadata.
  proto::RestoreReport report;
  std::vector<std::string> notices;
};

// Matches by state identity. The id of an operator other than a scan or sink is a path, "a/b/c".
// Its first step says what the state means, and later ones only tell operators apart that agree so
// far. So operators pair up by the longest prefix that is unique on both sides.
//
// The report holds a refusal if the stored job cannot be resumed at all,
// or if state would be lost or incomplete and `allow_loss` is not set.
StateMatch MatchState(const proto::Plan& plan, const proto::CheckpointMetadata& metadata,
                      bool allow_loss);

}  // namespace weir
