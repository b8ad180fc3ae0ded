#pragma once

#include <memory>

#include "common/connectors/connector.h"
#include "common/connectors/filesystem/file_table.h"

namespace weir {

// Writes one file between two checkpoints, under a name that starts with '.', and commits it by
// dropping that dot. Creates the table's folder. `table` must outlive it.
// Invariants:
//  - A name holds job, node, epoch, subtask and a counter, so none is ever used twice.
//  - A prepared file and its name are durable, and nothing changes or replaces it afterwards.
std::unique_ptr<SinkWriter> MakeFileWriter(const FileTable& table, const WriterContext& context);

}  // namespace weir
