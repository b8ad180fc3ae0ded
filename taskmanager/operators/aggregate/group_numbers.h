#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/aggregates/accumulators.h"
#include "common/data/key_group.h"
#include "common/data/string_list.h"
#include "taskmanager/state/sort_prefix.h"

namespace weir {

// Numbers pairs of a tag and a key from 0, in the order in which they are first seen. It is scratch
// space for the rows in hand, never state. A short key is hashed and compared as two words.
class GroupNumbers {
 public:
  struct Pair {
    int64_t tag;
    std::string_view key;
  };

  size_t size() const { return entries_.size(); }
  size_t bytes() const { return keys_.bytes(); }
  int64_t tag(GroupIndex group) const { return entries_[group].tag; }
  const StringList& keys() const { return keys_; }

  GroupIndex Number(int64_t tag, std::string_view key) { return Number(ProbeFor({tag, key}), key); }

  // Sets groups[i] to the number of `pair_of(i)`. This lets the cache misses overlap.
  template <typename PairOf>
  void NumberAll(std::span<GroupIndex> groups, PairOf pair_of) {
    for (size_t begin = 0; begin < groups.size(); begin += kProbesAhead) {
      const size_t end = std::min(groups.size(), begin + kProbesAhead);
      probes_.clear();
      for (size_t i = begin; i < end; ++i) {
        __builtin_prefetch(&slots_[probes_.emplace_back(ProbeFor(pair_of(i))).hash & mask()]);
      }
      for (size_t i = begin; i < end; ++i) groups[i] = Number(probes_[i - begin], pair_of(i).key);
    }
  }

  // Keeps room for as many as it had, so its cost follows theirs.
  void Clear() {
    slots_.assign(std::max(kLeastSlots, std::bit_ceil(kSlotsPerEntry * size())), Slot());
    entries_.clear();
    keys_.Clear();
  }

 private:
  static constexpr GroupIndex kNone = ~GroupIndex{0};
  static constexpr size_t kLeastSlots = 16;
  static constexpr size_t kSlotsPerEntry = 3;  // A collision costs a mispredicted branch.
  static constexpr size_t kProbesAhead = 64;

  struct Entry {
    int64_t tag;
    SortPrefix prefix;
  };

  struct Probe {
    Entry entry;
    uint32_t hash;
  };

  struct Slot {
    uint32_t hash = 0;
    GroupIndex group = kNone;
  };

  static uint64_t Mix(uint64_t word) {
    const UInt128 product = UInt128{word} * 0x9e37'79b9'7f4a'7c15;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  static Probe ProbeFor(const Pair& pair) {
    const SortPrefix prefix(pair.key);
    const uint64_t key = prefix.IsWhole() ? Mix(prefix.high()) ^ prefix.low() : HashKey(pair.key);
    return {{pair.tag, prefix}, static_cast<uint32_t>(Mix(Mix(key) + pair.tag))};
  }

  size_t mask() const { return slots_.size() - 1; }

  GroupIndex Number(const Probe& probe, std::string_view key) {
    size_t i = probe.hash & mask();
    for (; slots_[i].group != kNone; i = (i + 1) & mask()) {
      const auto [hash, group] = slots_[i];
      if (hash != probe.hash) continue;
      const auto& [tag, prefix] = entries_[group];
      if (tag == probe.entry.tag && prefix == probe.entry.prefix &&
          (prefix.IsWhole() || keys_[group] == key)) {
        return group;
      }
    }
    return Add(slots_[i], probe, key);
  }

  [[gnu::noinline]] GroupIndex Add(Slot& empty, const Probe& probe, std::string_view key) {
    const auto group = static_cast<GroupIndex>(size());
    empty = {probe.hash, group};
    entries_.push_back(probe.entry);
    keys_.Add(key);
    if (kSlotsPerEntry * size() > slots_.size()) Grow();
    return group;
  }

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
  std::vector<Entry> entries_;
  StringList keys_;
  std::vector<Probe> probes_;
};

}  // namespace weir
