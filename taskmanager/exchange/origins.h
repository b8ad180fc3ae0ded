#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weir {

// A set of the subtasks that make watermarks: those of scans and of watermark assigners. Every task
// manager numbers them alike, in the order of the vertices.
class Origins {
 public:
  Origins() = default;
  // Origin n is bit n % 64 of word n / 64.
  explicit Origins(std::span<const uint64_t> words) : words_(words.begin(), words.end()) {
    while (!words_.empty() && words_.back() == 0) words_.pop_back();
  }

  static Origins Only(size_t origin) {
    Origins only;
    only.words_.resize(origin / kWordBits + 1);
    only.words_.back() = uint64_t{1} << origin % kWordBits;
    return only;
  }

  std::span<const uint64_t> words() const { return words_; }
  bool empty() const { return words_.empty(); }

  bool Intersects(const Origins& other) const {
    for (size_t i = 0; i < std::min(words_.size(), other.words_.size()); ++i) {
      if ((words_[i] & other.words_[i]) != 0) return true;
    }
    return false;
  }

  Origins& operator|=(const Origins& other) {
    if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

  friend bool operator==(const Origins&, const Origins&) = default;

 private:
  static constexpr size_t kWordBits = 64;

  absl::InlinedVector<uint64_t, 2> words_;  // The last is not zero.
};

}  // namespace weir
