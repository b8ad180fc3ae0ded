#pragma once

#include <memory>

#include "common/connectors/connector.h"

namespace weir {

// Takes every row, and keeps none.
std::unique_ptr<Sink> MakeBlackholeSink(const Schema& columns, TableOptions& options);

}  // namespace weir
