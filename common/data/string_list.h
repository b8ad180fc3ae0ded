#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

namespace weir {

// Byte strings, copied end to end into memory that is reused after Clear. Views last until the
// list next changes.
class StringList {
 public:
  size_t size() const { return ends_.size() - 1; }
  bool empty() const { return size() == 0; }
  size_t bytes() const { return ends_.back(); }

  std::string_view operator[](size_t i) const {
    return {bytes_.data() + ends_[i], ends_[i + 1] - ends_[i]};
  }
  std::string_view back() const { return (*this)[size() - 1]; }

  std::vector<std::string_view> Views() const {
    std::vector<std::string_view> views(size());
    for (size_t i = 0; i < views.size(); ++i) views[i] = (*this)[i];
    return views;
  }

  void Add(std::string_view text) {
    const size_t start = bytes();
    if (start + text.size() > bytes_.size()) bytes_.resize(2 * (start + text.size()));
    std::copy(text.begin(), text.end(), bytes_.data() + start);
    ends_.push_back(start + text.size());
  }

  void Reserve(size_t strings, size_t bytes) {
    ends_.reserve(strings + 1);
    if (bytes_.size() < bytes) bytes_.resize(bytes);
  }

  void Clear() { ends_.resize(1); }

 private:
  std::vector<char> bytes_;
  std::vector<size_t> ends_ = {0};
};

}  // namespace weir
