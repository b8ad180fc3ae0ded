#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/formats/byte_search.h"

// The tokens of JSON, inside a Block. Each Skip or Read function starts at a token's first byte and
// returns the byte after it, or null if the token is malformed. None passes a line feed.
namespace weir::json {

inline const char* SkipBlanks(const char* at) {
  while (*at == ' ' || *at == '\t' || *at == '\r') ++at;
  return at;
}

// The end of the plain ASCII from `at` on: a quote, a backslash, a control character or a high
// byte.
[[gnu::always_inline]] inline const char* FindEndOfPlainText(const char* at) {
  // Flipping one bit puts the quote next to the control characters; high bytes are negative.
  return FindByte(at,
                  [](ByteVector bytes) { return ((bytes ^ 2) <= ('"' ^ 2)) | (bytes == '\\'); });
}

// Checks escapes and UTF-8. Like Flink, it lets a bare tab pass.
const char* SkipString(const char* at);
const char* SkipNumber(const char* at);
// true, false or null.
const char* SkipWord(const char* at);

// The text of a string that SkipString passed, given with its quotes. It lies in `scratch` if there
// were escapes. Returns false for half a surrogate pair.
bool Unquote(std::string_view token, std::string& scratch, std::string_view& text);

// Well-formed JSON without the blanks between its tokens.
std::string Minify(std::string_view value);

// The leading digits of eight bytes, read without a branch.
struct Digits {
  explicit Digits(const char* at) : word(LoadUnaligned<uint64_t>(at) ^ 0x3030303030303030) {
    count = std::countr_zero(((word + 0x7676767676767676) | word) & 0x8080808080808080) / 8;
  }

  // Requires at least one. Adds up neighbours, then pairs, then fours.
  int64_t Value() const {
    uint64_t sums = word << (64 - 8 * count);
    sums = (sums * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    sums = (sums * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return static_cast<int64_t>(sums * (uint64_t{10'000} << 32 | 1) >> 32);
  }

  uint64_t word;
  int count;
};

// Returns null for anything but a well-formed number of at most 15 digits and nothing else.
[[gnu::always_inline]] inline const char* ReadShortInteger(const char* at, int64_t& value) {
  static constexpr int64_t kScales[] = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};
  const Digits high(at);
  if (high.count == 0 || ((*at == '0') & (high.count > 1))) return nullptr;
  value = high.Value();
  at += high.count;
  if (*at == ',' || *at == '}') [[likely]] {
    return at;
  }
  const Digits low(at);
  if (low.count == 8) return nullptr;
  if (low.count > 0) value = value * kScales[low.count] + low.Value();
  at += low.count;
  return *at == '.' || *at == 'e' || *at == 'E' ? nullptr : at;
}

}  // namespace weir::json
