#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "common/expr/functions/utf8.h"

// Text as code points. A string may hold invalid UTF-8, on which nothing here fails.
namespace weir::expr {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;
inline constexpr char32_t kLastCodePoint = 0x10FFFF;
inline constexpr size_t kNotFound = std::string_view::npos;

inline bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }
inline bool IsSurrogate(char32_t code) { return code >= 0xD800 && code <= 0xDFFF; }
inline bool IsHighSurrogate(char32_t code) { return code >= 0xD800 && code <= 0xDBFF; }
inline bool IsLowSurrogate(char32_t code) { return code >= 0xDC00 && code <= 0xDFFF; }

inline char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

bool IsAscii(std::string_view text);
int64_t CountCodePoints(std::string_view text);

// The first `count` code points, or all if there are fewer.
std::string_view FirstCodePoints(std::string_view text, int64_t count);
// The last `count` code points, or nothing if there are fewer.
std::optional<std::string_view> LastCodePoints(std::string_view text, int64_t count);

// Moves `position` past one code point, or past invalid bytes, which read as U+FFFD.
char32_t ReadCodePoint(std::string_view text, size_t& position);
void AppendCodePoint(char32_t code, std::string& out);
// With U+FFFD in place of what is not UTF-8.
void AppendRepaired(std::string_view bytes, std::string& out);

// The number that `digits` spell, if there are one to eight and all are hexadecimal.
std::optional<char32_t> ParseHex(std::string_view digits);

// Unicode's full case mappings, without those of particular languages: "ß" becomes "SS".
void AppendUpper(std::string_view text, std::string& out);
void AppendLower(std::string_view text, std::string& out);

// Like text.find, but never quadratic. Requires from <= text.size().
inline size_t FindText(std::string_view text, std::string_view needle, size_t from = 0) {
  if (needle.size() == 1) return text.find(needle.front(), from);
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

}  // namespace weir::expr
