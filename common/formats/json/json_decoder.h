#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "common/formats/format.h"

namespace weir {

class Slot;

inline constexpr int kMaxJsonDepth = 200;

struct JsonReading {
  // A malformed line or a refused row is skipped, and a value that does not fit its column is NULL.
  bool ignore_errors = false;
  bool fail_on_missing_field = false;
  // For a format built on JSON: why it refuses a row that has just been read, if it does.
  std::function<std::optional<Error>(std::span<Slot> columns, size_t row)> check;
};

// Reads one object, or one array of objects, per line.
std::unique_ptr<Decoder> MakeJsonDecoder(const Schema& read, JsonReading reading);

}  // namespace weir
