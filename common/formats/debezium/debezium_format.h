#pragma once

#include <memory>

#include "common/formats/format.h"

namespace weir {

// A changelog of one Debezium change event per line.
std::unique_ptr<Format> MakeDebeziumFormat(const Schema& columns, TableOptions& options);

}  // namespace weir
