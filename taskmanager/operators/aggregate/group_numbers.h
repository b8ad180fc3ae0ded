#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "common/aggregates/accumulators.h"
#include "common/data/key_group.h"
#include "common/data/string_list.h"

namespace weir {

// Numbers pairs of a tag and a key from 0, in the order in which they are first seen. It is scratch
// space for the rows in hand, never state.
class GroupNumbers {
 public:
  size_t size() const { return tags_.size(); }
  size_t bytes() const { return keys_.bytes(); }
  int64_t tag(GroupIndex group) const { return tags_[group]; }
  const StringList& keys() const { return keys_; }

  GroupIndex Number(int64_t tag, std::string_view key) {
    const auto hash = static_cast<uint32_t>(HashKey(key) ^ (tag * kMixer >> 32));
    size_t i = hash & mask();
    for (; slots_[i].group != kNone; i = (i + 1) & mask()) {
      const auto [slot_hash, group] = slots_[i];
      if (slot_hash == hash && tags_[group] == tag && keys_[group] == key) return group;
    }
    const auto group = static_cast<GroupIndex>(size());
    slots_[i] = {hash, group};
    tags_.push_back(tag);
    keys_.Add(key);
    if (2 * size() > slots_.size()) Grow();
    return group;
  }

  // Keeps room for as many as it had, so its cost follows theirs.
  void Clear() {
    slots_.assign(std::max(kLeastSlots, std::bit_ceil(2 * size())), Slot());
    tags_.clear();
    keys_.Clear();
  }

 private:
  static constexpr GroupIndex kNone = ~GroupIndex{0};
  static constexpr size_t kLeastSlots = 16;
  static constexpr uint64_t kMixer = 0x9e37'79b9'7f4a'7c15;

  struct Slot {
    uint32_t hash = 0;
    GroupIndex group = kNone;
  };

  size_t mask() const { return slots_.size() - 1; }

  void Grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.group == kNone) continue;
      size_t i = slot.hash & mask();
      while (slots_[i].group != kNone) i = (i + 1) & mask();
      slots_[i] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(kLeastSlots);
  std::vector<int64_t> tags_;
  StringList keys_;
};

}  // namespace weir
