#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/error.h"
#include "common/base/time.h"
#include "common/data/type.h"

namespace weir {

// A mistake in a table's WITH clause, so that SQL can point at the option.
class OptionError : public Error {
 public:
  OptionError(std::string key, const Error& error) : Error(error), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

// A table's WITH clause, as its connector and format read it. Asking for an option declares it, so
// each is named once, and one that nobody asked for is unknown. Mistakes throw OptionError, which
// shows the value only of an option that is known, since any other may hold a secret.
class TableOptions {
 public:
  using Keys = std::initializer_list<std::string_view>;

  // `given` must outlive it.
  explicit TableOptions(const std::map<std::string, std::string>& given) : given_(given) {}

  std::optional<std::string> Text(const std::string& key);
  std::string Required(const std::string& key);
  bool Flag(const std::string& key, bool fallback = false);
  std::optional<int64_t> Integer(const std::string& key, IntegerRange range);
  std::optional<double> Real(const std::string& key, double min, double max);
  std::optional<Duration> Span(const std::string& key);
  // One of `choices` in any letter case, as it is spelt there. The first is the default.
  std::string_view Choice(const std::string& key, Keys choices);

  // The entry whose `name` a required option gives. `lacking` are Flink's other names.
  template <typename Entry, size_t kCount>
  const Entry& Pick(const std::string& key, const Entry (&entries)[kCount], Keys lacking) {
    std::vector<std::string> names;
    for (const Entry& entry : entries) names.emplace_back(entry.name);
    return entries[IndexOf(key, std::move(names), lacking)];
  }

  // Flink's options that we lack. Giving one is an error, if it `matters` for this use of the
  // table.
  void Lacks(Keys keys, bool matters = true);
  // Flink's options that cannot change a result here.
  void Harmless(Keys keys) { Lacks(keys, false); }

  // Call it last. Throws for an option that was not asked for, with the nearest name.
  void RefuseUnknown() const;

  // Throws "option 'key' is 'value', but must be <expected>". Requires that it was given.
  [[noreturn]] void Refuse(const std::string& key, std::string_view expected) const;

 private:
  size_t IndexOf(const std::string& key, std::vector<std::string> names, Keys lacking);
  std::vector<std::string> Unknown() const;

  const std::map<std::string, std::string>& given_;
  std::vector<std::string> known_;
};

}  // namespace weir
