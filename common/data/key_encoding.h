#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/data/batch.h"

namespace weir {

// Turns columns into one byte string per row. This is a stored format.
//  - Rows that SQL groups together have equal bytes; -0.0 is 0.0, all NaNs are one, and the order
//    of a map's entries does not count.
//  - Bytes sort as SQL sorts, with NULL lowest.
//  - No key is a prefix of another of the same types, so keys can be joined without a separator.
class KeyEncoder {
 public:
  // Replaces the keys of the last call.
  void Encode(const Batch& batch, std::span<const uint32_t> columns);

  std::string_view operator[](size_t row) const {
    return {bytes_.data() + starts_[row], ends_[row] - starts_[row]};
  }

 private:
  void Measure(const Column& column);
  void Write(const Column& column);
  static std::vector<std::string> EncodeLists(const Column& column);

  std::vector<char> bytes_;
  std::vector<size_t> starts_;
  std::vector<size_t> ends_;
  std::deque<std::vector<std::string>> lists_;  // Encoded by Measure, in the order of Write.
};

// Reads one value from the front of each key, and leaves the rest there.
ColumnPtr DecodeKeyColumn(const Type& type, std::span<std::string_view> keys);

// One integer, as KeyEncoder writes it.
void AppendKeyInteger(int64_t value, std::string& key);
int64_t ConsumeKeyInteger(std::string_view& key);

}  // namespace weir
