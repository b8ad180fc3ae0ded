#include "common/formats/table_options.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/base/settings.h"
#include "common/base/text.h"
#include "common/data/number_text.h"

namespace weir {

std::optional<std::string> TableOptions::Text(const std::string& key) {
  known_.push_back(key);
  const auto found = given_.find(key);
  if (found == given_.end()) return std::nullopt;
  return found->second;
}

std::string TableOptions::Required(const std::string& key) {
  if (auto text = Text(key)) {
    if (text->empty()) Refuse(key, "some text");
    return *text;
  }
  for (const std::string& other : Unknown()) {
    if (const std::string hint = DidYouMean(other, {&key, 1}); !hint.empty()) {
      throw OptionError(other, Invalid("unknown option {}{}", Quoted(other), hint));
    }
  }
  throw Invalid("the option '{}' is missing from the table's WITH clause", key);
}

bool TableOptions::Flag(const std::string& key, bool fallback) {
  const auto text = Text(key);
  const auto flag = text ? ParseFlag(*text) : fallback;
  if (!flag) Refuse(key, "'true' or 'false'");
  return *flag;
}

std::optional<int64_t> TableOptions::Integer(const std::string& key, IntegerRange range) {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  int64_t value = 0;
  if (!ParseInteger(*text, range, value)) {
    Refuse(key, fmt::format("a whole number from {} to {}", range.min, range.max));
  }
  return value;
}

std::optional<double> TableOptions::Real(const std::string& key, double min, double max) {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  double value = 0;
  if (!ParseDouble(*text, value) || !(value >= min && value <= max)) {
    Refuse(key, fmt::format("a number from {} to {}", min, max));
  }
  return value;
}

std::optional<Duration> TableOptions::Span(const std::string& key) {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  const auto duration = ParseDuration(*text);
  if (!duration) Refuse(key, "a duration such as '10 s'");
  return duration;
}

std::string_view TableOptions::Choice(const std::string& key, Keys choices) {
  const auto text = Text(key);
  for (const std::string_view choice : choices) {
    if (!text || absl::EqualsIgnoreCase(*text, std::string(choice))) return choice;
  }
  Refuse(key, fmt::format("'{}'", fmt::join(choices, "' or '")));
}

void TableOptions::Lacks(Keys keys, bool matters) {
  for (const std::string_view name : keys) {
    const std::string key(name);
    if (Text(key) && matters) throw OptionError(key, NotImplemented("the option '{}'", key));
  }
}

void TableOptions::RefuseUnknown() const {
  const std::vector<std::string> unknown = Unknown();
  if (unknown.empty()) return;
  const std::string& key = unknown.front();
  // A forgotten prefix, as in 'field-delimiter', is far from its key by edit distance.
  const auto prefixed = std::find_if(known_.begin(), known_.end(), [&](const std::string& known) {
    return known.ends_with("." + key);
  });
  const std::string hint = DidYouMean(prefixed == known_.end() ? key : *prefixed, known_);
  throw OptionError(key, Invalid("unknown option {}{}", Quoted(key), hint));
}

void TableOptions::Refuse(const std::string& key, std::string_view expected) const {
  throw OptionError(
      key, Invalid("option '{}' is {}, but must be {}", key, Quoted(given_.at(key)), expected));
}

size_t TableOptions::IndexOf(const std::string& key, std::vector<std::string> names, Keys lacking) {
  const std::string name = Required(key);
  if (std::find(lacking.begin(), lacking.end(), name) != lacking.end()) {
    throw OptionError(key, NotImplemented("the {} '{}'", key, name));
  }
  names.insert(names.end(), lacking.begin(), lacking.end());
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw OptionError(key, Invalid("unknown {} {}{}", key, Quoted(name), DidYouMean(name, names)));
  }
  return found - names.begin();
}

std::vector<std::string> TableOptions::Unknown() const {
  const std::set<std::string_view> known(known_.begin(), known_.end());
  std::vector<std::string> unknown;
  for (const auto& [key, value] : given_) {
    if (!known.contains(key)) unknown.push_back(key);
  }
  return unknown;
}

}  // namespace weir
