#pragma once

#include <memory>

#include "common/connectors/connector.h"

namespace weir {

// Makes up rows at a steady rate. Rows are numbered from 0, and of n splits each has every n-th, so
// a sequence resumes without gap or repeat whichever subtask gets the split.
std::unique_ptr<Source> MakeDatagenSource(const Schema& columns, TableOptions& options);

}  // namespace weir
