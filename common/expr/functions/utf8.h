#pragma once

#include <cstddef>
#include <string_view>

namespace weir::expr {

// Where the code point after the one at `position` starts. Never fails on invalid UTF-8.
inline size_t NextCodePoint(std::string_view text, size_t position) {
  do {
    ++position;
  } while (position < text.size() && (text[position] & 0xC0) == 0x80);
  return position;
}

}  // namespace weir::expr
