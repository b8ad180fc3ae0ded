#pragma once

#include <cstdint>
#include <string_view>

namespace weir {

// The unit in which keys are routed and state is rescaled. All here is part of the stored format.
using KeyGroup = uint32_t;

inline constexpr uint32_t kMostKeyGroups = 32768;

// XXH3 of a key from KeyEncoder.
uint64_t HashKey(std::string_view key);

inline KeyGroup KeyGroupOf(uint64_t hash, uint32_t key_groups) {
  return static_cast<KeyGroup>(((hash >> 32) * key_groups) >> 32);
}

inline uint32_t SubtaskOf(KeyGroup group, uint32_t key_groups, uint32_t parallelism) {
  return group * parallelism / key_groups;
}

struct KeyGroupRange {
  KeyGroup first = 0;
  KeyGroup end = 0;

  static KeyGroupRange Of(uint32_t subtask, uint32_t key_groups, uint32_t parallelism) {
    const auto start = [&](uint32_t i) { return (i * key_groups + parallelism - 1) / parallelism; };
    return {start(subtask), start(subtask + 1)};
  }

  uint32_t size() const { return end - first; }
  bool Contains(KeyGroup group) const { return group >= first && group < end; }
};

}  // namespace weir
