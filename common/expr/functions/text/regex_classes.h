#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::expr {

// A set of code points, in the syntax that RE2 and PCRE2 share.
class CharacterSet {
 public:
  CharacterSet() = default;
  // `items` is what stands between brackets.
  explicit CharacterSet(std::string_view items) : items_(items) {}

  // Takes what Java takes in \p{...}. With `unicode`, POSIX names reach beyond ASCII.
  static std::optional<CharacterSet> Named(std::string_view name, bool unicode);

  bool empty() const { return items_.empty() && others_.empty(); }
  // If so, RE2 cannot run it.
  bool looks_ahead() const { return looks_ahead_; }

  void Add(const CharacterSet& other);
  void AddRange(char32_t first, char32_t last);
  // Adds the other case of the range's ASCII letters.
  void AddOtherCase(char32_t first, char32_t last);

  CharacterSet Complement() const;
  CharacterSet Intersection(const CharacterSet& other) const;

  // Matches one member, and can take a quantifier.
  std::string Pattern() const;

 private:
  static CharacterSet Matching(std::string pattern, bool looks_ahead);

  std::string items_;
  std::vector<std::string> others_;  // Patterns for members that brackets cannot list.
  bool looks_ahead_ = false;
};

}  // namespace weir::expr
