#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/connectors/connector.h"
#include "common/connectors/filesystem/file_table.h"

namespace weir {

inline constexpr size_t kMaxRecordBytes = 16 << 20;

// The unread part of a file. Its packed form is a stored format.
struct FileSplit {
  // Looks at the file.
  static FileSplit Whole(const FileTable& table, std::string name);
  static FileSplit Unpack(std::string_view bytes);

  std::string Pack() const;
  Path PathIn(const FileTable& table) const {
    return name.empty() ? table.path : table.path / name;
  }

  std::string name;  // Below the table's path, so that the data can move. Empty if that is a file.
  uint64_t offset = 0;
  uint64_t line = 1;
  // These tell a file that has grown, or whose unread rows were corrected, from one that was
  // replaced, cut off, or edited so that `offset` means another place.
  uint64_t size = 0;  // When it was last opened.
  uint64_t head_hash = 0;
  uint64_t head_size = 0;
  uint64_t recent_hash = 0;  // Of the bytes just before `offset`; 0 if unknown.
};

// Opens the file on the first Read. `table` must outlive it.
std::unique_ptr<SplitReader> MakeFileReader(const FileTable& table, FileSplit split, Schema read);

}  // namespace weir
