#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weir::sql {

struct Character {
  int32_t code = -1;
  size_t size = 1;

  bool valid() const { return code >= 0; }
};

// Decodes UTF-8. Requires that `position` is within `text`.
inline Character CharacterAt(std::string_view text, size_t position) {
  int32_t code = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()) + position,
                                     static_cast<utf8proc_ssize_t>(text.size() - position), &code);
  return size > 0 ? Character{code, static_cast<size_t>(size)} : Character{};
}

inline bool IsContinuationByte(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

inline size_t CountCharacters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsContinuationByte);
}

}  // namespace weir::sql
