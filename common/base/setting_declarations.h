#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

enum class SettingType : uint8_t { kBool, kInteger, kNumber, kDuration, kSize, kText, kPath };

struct SettingDetails {
  std::optional<std::string> default_value;
  // Inclusive limits, written as values are. Empty for none.
  std::string_view min;
  std::string_view max;
  // Each choice is its spelling, then any others that mean the same, separated by `|`.
  std::vector<std::string_view> choices;
  std::vector<std::string_view> old_names;
  std::string_view default_in_words;  // For the docs, where the default is not a constant.
  std::string_view description;
};

struct SettingDeclaration : SettingDetails {
  std::string_view name;
  SettingType type;
  // If not, any value but the default is refused, because Flink would act on it.
  bool implemented;
};

// In the order of docs/configuration.md, which a test compares with this.
std::span<const SettingDeclaration> DeclaredSettings();

// Flink's settings that leave results as they are, and are accepted without effect. In lower case;
// a final `*` stands for any ending.
std::span<const std::string_view> SettingsWithoutEffect();

}  // namespace weir
