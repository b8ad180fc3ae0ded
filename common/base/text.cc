#include "common/base/text.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace weir {
namespace {

constexpr size_t kMaxQuotedBytes = 80;
constexpr size_t kMaxSuggestedBytes = 256;

// Insertions, deletions, changes and swaps of neighbours, in any letter case.
size_t EditDistance(std::string_view left, std::string_view right) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(left[i - 1]) == absl::ascii_tolower(right[j - 1]);
  };
  std::vector<size_t> older(right.size() + 1);
  std::vector<size_t> previous(right.size() + 1);
  std::vector<size_t> current(right.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= left.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= right.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + !same(i, j)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

}  // namespace

std::string DidYouMean(std::string_view name, std::span<const std::string> candidates) {
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const size_t longer = std::max(name.size(), candidate.size());
    if (longer > kMaxSuggestedBytes) continue;
    const size_t distance = EditDistance(name, candidate);
    if (distance < least && distance < longer) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format("; did you mean '{}'?", *nearest);
}

std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  while (!text.empty() && quoted.size() <= kMaxQuotedBytes) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
    if (size > 0 && utf8proc_category(code_point) != UTF8PROC_CATEGORY_CC) {
      quoted += text.substr(0, size);
      text.remove_prefix(size);
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return quoted + (text.empty() ? "'" : "...'");
}

std::string RandomId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace weir
