#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/time.h"

namespace weir {

struct ByteSize {
  uint64_t bytes = 0;
};

// Flink's spellings: "10 s", "1min", "500" (milliseconds); "256 mb", "1g"; "true" in any case.
std::optional<Duration> ParseDuration(std::string_view text);
std::optional<ByteSize> ParseByteSize(std::string_view text);
std::optional<bool> ParseFlag(std::string_view text);

// A setting's current name. T is bool, int64_t, double, Duration, ByteSize, std::string (a choice
// comes back in its declared spelling) or std::filesystem::path. common/base/setting_keys.h lists
// them.
template <typename T>
struct SettingKey {
  std::string_view name;
};

// The settings that were given, under their current names, over the declared defaults.
class Settings {
 public:
  using Map = std::map<std::string, std::string>;

  Settings() = default;

  // From any range of key-value pairs, such as a plan's settings. Drops the warnings.
  template <typename Pairs>
  static Settings From(const Pairs& pairs) {
    Settings settings;
    for (const auto& [key, value] : pairs) settings.Set(key, value);
    return settings;
  }

  // Takes old names and any letter case. Throws if the value does not fit the key. Returns a
  // warning, with the nearest name, for an unknown key, whose value is not kept.
  std::optional<std::string> Set(std::string_view key, std::string_view value);
  void Reset(std::string_view key);
  void Overlay(const Settings& stronger);

  // Makes the values of path settings absolute, and strips a `file:` scheme.
  void ResolvePaths(const std::filesystem::path& working_directory);

  // The given value, or else the default. Requires that there is one.
  template <typename T>
  T Get(SettingKey<T> key) const;

  // The given value, or else the default, or else nothing.
  template <typename T>
  std::optional<T> Find(SettingKey<T> key) const;

  const Map& given() const { return given_; }

 private:
  Map given_;
};

// A path as users write it, plain or as a `file:` URL, made absolute. Other schemes are refused.
std::filesystem::path ResolvePath(std::string_view path,
                                  const std::filesystem::path& working_directory);

}  // namespace weir
