#pragma once

#include <memory>

#include "common/formats/format.h"
#include "common/storage/file_system.h"

namespace weir {

// Where a table's files are, and what they hold.
struct FileTable {
  FileSystem& files;
  Path path;
  std::unique_ptr<Format> format;
};

}  // namespace weir
