#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace weir::expr {

// A regular expression in Java's dialect, and a search with it. RE2 runs it, in linear time, where
// it gives Java's answer. Otherwise PCRE2 does, which backtracks up to a limit. To find groups in a
// short text, where it is several times faster, PCRE2 also gets a first try of a few steps.
// Confined to one thread.
class Regex {
 public:
  // Throws if the pattern is invalid.
  explicit Regex(std::string_view pattern);
  ~Regex();

  // Not counting group 0, the whole match.
  size_t groups() const;
  // Whether some text could make it reach the limit.
  bool may_give_up() const;

  // Begins a search. `text` must outlive it.
  void Start(std::string_view text);
  // Moves to the next match, and finds its groups up to `last_group`.
  bool Next(size_t last_group = 0);
  // Start and Next, without finding out where the match is.
  bool IsIn(std::string_view text);
  // Whether the search ended at the limit.
  bool gave_up() const { return gave_up_; }

  // Of the current match. A group that took no part in it is nothing.
  std::optional<std::string_view> Group(size_t group) const;
  size_t begin() const { return found_[0].data() - text_.data(); }
  size_t end() const { return begin() + found_[0].size(); }

 private:
  class Engines;

  std::unique_ptr<Engines> engines_;
  std::string_view text_;
  size_t position_ = 0;
  bool backtracks_ = false;
  bool gave_up_ = false;
  std::vector<std::string_view> found_;  // Without data for a group that took no part.
};

}  // namespace weir::expr
