#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string_view>

#include "common/storage/file_system.h"

namespace weir {

// A sealed file holds one message, framed so that damage cannot go unnoticed. A stored format:
//   magic (8 bytes), version (4), message size (8), message, XXH3 of all before it (8).
// Numbers are little-endian.
struct SealedFormat {
  std::string_view magic;
  uint32_t version = 0;
  std::string_view noun;  // For messages: "checkpoint metadata".
};

// Atomic, durable and private.
void WriteSealed(FileSystem& files, const Path& path, const SealedFormat& format,
                 const google::protobuf::MessageLite& message);

// Returns the file's version. Throws, naming the file, if it is of another kind, truncated, altered
// or newer than `format`.
uint32_t ReadSealed(FileSystem& files, const Path& path, const SealedFormat& format,
                    google::protobuf::MessageLite& message);

}  // namespace weir
