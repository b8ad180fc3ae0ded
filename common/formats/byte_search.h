#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Searches over a Block, with the 16-byte vectors that every x86-64 and ARM64 processor has. They
// load past the byte that they find, and rely on the block's padding to end.
namespace weir {

static_assert(std::endian::native == std::endian::little);

using ByteVector = signed char __attribute__((vector_size(16)));

template <typename T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Bit i is set if byte i of a comparison's result is.
inline uint64_t BitsOf(ByteVector matches) {
#ifdef __SSE2__
  return static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(matches)));
#else
  using WordVector = uint64_t __attribute__((vector_size(16)));
  const WordVector words = std::bit_cast<WordVector>(matches) & 0x8040201008040201;
  constexpr uint64_t kSumBytes = 0x0101010101010101;
  return (words[0] * kSumBytes >> 56) | (words[1] * kSumBytes >> 56 << 8);
#endif
}

// The first byte that `matches`, which compares a ByteVector and must match a line feed.
template <typename Matcher>
[[gnu::always_inline]] inline const char* FindByte(const char* at, Matcher matches) {
  const auto bits_at = [&](int offset) {
    return BitsOf(matches(LoadUnaligned<ByteVector>(at + offset)));
  };
  if (const uint64_t bits = bits_at(0)) return at + std::countr_zero(bits);
  // Long steps end after the same number of turns for most values, so the branch is predicted.
  for (at += 16;; at += 64) {
    const uint64_t bits = bits_at(0) | bits_at(16) << 16 | bits_at(32) << 32 | bits_at(48) << 48;
    if (bits != 0) return at + std::countr_zero(bits);
  }
}

}  // namespace weir
