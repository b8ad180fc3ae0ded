#include "common/expr/functions/time/zone_names.h"

#include <span>

namespace weir::expr {
namespace {

struct Alias {
  std::string_view name;
  std::string_view zone;
};

// java.time.ZoneId.SHORT_IDS.
constexpr Alias kShortIds[] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
};

// In a time's own text, an abbreviation says which offset holds.
constexpr Alias kAbbreviations[] = {
    {"HST", "-10"},  {"AKST", "-9"},  {"AKDT", "-8"}, {"PST", "-8"},   {"PDT", "-7"},
    {"MST", "-7"},   {"MDT", "-6"},   {"CST", "-6"},  {"CDT", "-5"},   {"EST", "-5"},
    {"EDT", "-4"},   {"WET", "+0"},   {"WEST", "+1"}, {"BST", "+1"},   {"CET", "+1"},
    {"CEST", "+2"},  {"EET", "+2"},   {"EEST", "+3"}, {"MSK", "+3"},   {"HKT", "+8"},
    {"SGT", "+8"},   {"JST", "+9"},   {"KST", "+9"},  {"AEST", "+10"}, {"AEDT", "+11"},
    {"NZST", "+12"}, {"NZDT", "+13"},
};

std::optional<TimeZone> FindZone(std::string_view name, std::span<const Alias> aliases) {
  for (const Alias& alias : aliases) {
    if (alias.name == name) return TimeZone::Find(alias.zone);
  }
  return TimeZone::Find(name);
}

std::optional<int64_t> InRange(int64_t micros) {
  return IsTimestampInRange(micros) ? std::optional(micros) : std::nullopt;
}

}  // namespace

NamedZone::NamedZone(std::string_view name) : zone(FindZone(name, kShortIds)) {}

std::optional<int64_t> InstantOf(const ParsedTime& parsed, TimeZone& zone,
                                 TimeZone::Repeated repeated) {
  const int64_t local = parsed.time.micros();
  if (parsed.zone.empty()) return InRange(ToInstantTicks(local, zone, repeated));
  // The zone at hand has the first claim to an abbreviation: CST is also China's.
  if (!zone.IsFixed() && parsed.zone.find_first_of("+-/") == std::string_view::npos) {
    for (const auto pass : {TimeZone::Repeated::kFirst, TimeZone::Repeated::kSecond}) {
      const int64_t instant = ToInstantTicks(local, zone, pass);
      if (zone.AbbreviationAt(EventTime(MillisOf(instant))) == parsed.zone) return InRange(instant);
    }
  }
  auto own = FindZone(parsed.zone, kAbbreviations);
  return own ? InRange(ToInstantTicks(local, *own, repeated)) : std::nullopt;
}

}  // namespace weir::expr
