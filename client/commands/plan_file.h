#pragma once

#include <string>

#include "proto/plan.pb.h"

namespace weir::client {

// As JSON that only its owner may read, since table options may hold secrets. Equal plans give
// equal files.
void WritePlanFile(const std::string& file, const proto::Plan& plan);

// Checks only that the file is a plan in JSON. The job manager validates what it says.
proto::Plan ReadPlanFile(const std::string& file);

}  // namespace weir::client
