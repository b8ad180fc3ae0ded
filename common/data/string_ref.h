#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace weir {

// A string value in 16 bytes: up to 12 bytes inline, else a 4-byte prefix and a pointer into a
// buffer that its column keeps alive. All zeros is the empty string.
class alignas(8) StringRef {
 public:
  static constexpr size_t kMaxInline = 12;

  StringRef() = default;

  // Copies a short string, and points at a long one.
  explicit StringRef(std::string_view text) : size_(static_cast<uint32_t>(text.size())) {
    const char* data = text.data();
    if (size_ > kMaxInline) {
      std::memcpy(bytes_.data(), data, kPrefix);
      std::memcpy(bytes_.data() + kPrefix, &data, sizeof data);
    } else if (size_ >= kPrefix) {
      // Three overlapping words cover every length without a call to memcpy.
      const size_t middle = (size_ - kPrefix) / 2;
      const size_t last = size_ - kPrefix;
      std::memcpy(bytes_.data(), data, kPrefix);
      std::memcpy(bytes_.data() + middle, data + middle, kPrefix);
      std::memcpy(bytes_.data() + last, data + last, kPrefix);
    } else {
      for (size_t i = 0; i < size_; ++i) bytes_[i] = data[i];
    }
  }

  size_t size() const { return size_; }

  // May point into this object, so it is not offered on temporaries.
  std::string_view view() const& {
    if (size_ <= kMaxInline) return {bytes_.data(), size_};
    const char* data = nullptr;
    std::memcpy(&data, bytes_.data() + kPrefix, sizeof data);
    return {data, size_};
  }
  std::string_view view() const&& = delete;

  friend bool operator==(const StringRef& left, const StringRef& right) {
    if (left.size_ != right.size_) return false;
    if (std::memcmp(left.bytes_.data(), right.bytes_.data(), kMaxInline) == 0) return true;
    return left.size_ > kMaxInline && left.view() == right.view();
  }

  friend std::strong_ordering operator<=>(const StringRef& left, const StringRef& right) {
    return left.view() <=> right.view();
  }

 private:
  static constexpr size_t kPrefix = 4;

  uint32_t size_ = 0;
  std::array<char, kMaxInline> bytes_{};
};

static_assert(sizeof(StringRef) == 16);

}  // namespace weir
