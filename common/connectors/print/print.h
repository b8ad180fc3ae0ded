#pragma once

#include <memory>

#include "common/connectors/connector.h"

namespace weir {

// Writes each change as a line like `+I[1, ana]` to the task manager's standard output.
std::unique_ptr<Sink> MakePrintSink(const Schema& columns, TableOptions& options);

}  // namespace weir
