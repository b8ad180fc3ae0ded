#pragma once

#include <memory>
#include <string_view>

#include "common/connectors/connector.h"

namespace weir {

inline constexpr std::string_view kFilePathOption = "path";

// Reads a file, or the files in and below a folder. Each file is one split.
std::unique_ptr<Source> MakeFileSource(const Schema& columns, TableOptions& options);

// Adds files to a folder, exactly once.
std::unique_ptr<Sink> MakeFileSink(const Schema& columns, TableOptions& options);

}  // namespace weir
