#pragma once

#include <memory>

#include "common/formats/format.h"

namespace weir {

inline constexpr int kMaxJsonDepth = 200;

// Reads one object, or one array of objects, per line. With `ignore_errors`, a malformed line is
// skipped and a value that does not fit its column is NULL.
std::unique_ptr<Decoder> MakeJsonDecoder(const Schema& read, bool ignore_errors);

}  // namespace weir
