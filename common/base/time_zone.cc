#include "common/base/time_zone.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "common/base/error.h"
#include "common/base/setting_keys.h"
#include "common/base/text.h"

namespace weir {
namespace {

using std::chrono::seconds;

// After 400 years the calendar repeats, weekdays included.
constexpr Duration kCycle = std::chrono::years(400);

bool ParseDigits(absl::string_view text, int& value) {
  return std::ranges::all_of(text, absl::ascii_isdigit) && absl::SimpleAtoi(text, &value);
}

// A sign and H, HH, HHMM, H:MM or HH:MM, perhaps after GMT or UTC.
std::optional<Duration> ParseOffset(absl::string_view text) {
  if (text == "UTC" || text == "GMT" || text == "Z") return Duration(0);
  if (!absl::ConsumePrefix(&text, "GMT")) absl::ConsumePrefix(&text, "UTC");
  const bool west = absl::ConsumePrefix(&text, "-");
  if (!west && !absl::ConsumePrefix(&text, "+")) return std::nullopt;
  int hours = 0;
  int minutes = 0;
  if (text.size() > 2) {
    if (!ParseDigits(text.substr(text.size() - 2), minutes)) return std::nullopt;
    text.remove_suffix(2);
    absl::ConsumeSuffix(&text, ":");
  }
  if (text.size() > 2 || !ParseDigits(text, hours) || minutes >= 60) return std::nullopt;
  const std::chrono::minutes offset(hours * 60 + minutes);
  if (offset > std::chrono::hours(18)) return std::nullopt;
  return west ? -offset : offset;
}

// The name becomes a path in the zone database, which it must not leave. Abseil remembers every
// name that it is asked for, and names may come from rows, so it sees only those of files.
bool IsInZoneDatabase(const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '+' || c == '-';
  };
  if (name.empty() || !absl::ascii_isupper(name[0]) || !std::ranges::all_of(name, allowed) ||
      name.find("//") != std::string::npos) {
    return false;
  }
  const char* folder = std::getenv("TZDIR");
  std::error_code ignored;
  return std::filesystem::is_regular_file(
      std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name, ignored);
}

std::string NameOfOffset(Duration offset) {
  const int64_t minutes = std::abs(offset / std::chrono::minutes(1));
  if (minutes == 0) return "UTC";
  return fmt::format("GMT{}{:02}:{:02}", offset.count() < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

std::string MachineZoneName() {
  const char* variable = std::getenv("TZ");
  std::error_code ignored;
  std::string name = variable != nullptr
                         ? std::string(absl::StripPrefix(variable, ":"))
                         : std::filesystem::read_symlink("/etc/localtime", ignored).string();
  constexpr std::string_view kFolder = "zoneinfo/";
  if (const size_t at = name.rfind(kFolder); at != std::string::npos) {
    name.erase(0, at + kFolder.size());
  }
  if (IsInZoneDatabase(name)) return name;
  // Rules without a name cannot travel in a plan; their present offset can.
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return NameOfOffset(seconds(local.tm_gmtoff));
}

}  // namespace

struct TimeZone::Rules {
  explicit Rules(const absl::TimeZone& zone)
      : source(zone),
        first_offset(seconds(zone.At(absl::FromUnixSeconds(-(int64_t{1} << 40))).offset)) {
    Duration offset = first_offset;
    absl::Time time = absl::InfinitePast();
    for (absl::TimeZone::CivilTransition next; zone.NextTransition(time, &next);) {
      time = zone.At(next.to).trans;
      const Duration after = seconds(zone.At(time).offset);
      if (after == offset) continue;
      transitions.push_back({EventTime(seconds(absl::ToUnixSeconds(time))), offset, after});
      offset = after;
    }
  }

  // Abseil lists a yearly rule for 400 years to come. This is how far to move `instant` back so
  // that it falls among them.
  Duration ExcessOf(EventTime instant) const {
    constexpr EventTime kBeyondAnyDecree(std::chrono::years(300));
    const EventTime last = transitions.back().at;
    if (last < kBeyondAnyDecree || instant < last) return Duration(0);
    return ((instant - last) / kCycle + 1) * kCycle;
  }

  std::optional<Transition> Near(EventTime instant, ptrdiff_t steps_from_next) const {
    const Duration excess = ExcessOf(instant);
    const auto next = std::ranges::upper_bound(transitions, instant - excess, {}, &Transition::at);
    const ptrdiff_t index = next - transitions.begin() + steps_from_next;
    if (index < 0 || index >= std::ssize(transitions)) return std::nullopt;
    Transition found = transitions[index];
    found.at += excess;
    return found;
  }

  absl::TimeZone source;
  Duration first_offset;
  std::vector<Transition> transitions;
};

const TimeZone::Rules* TimeZone::FindRules(const std::string& name) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, Rules>;
  const std::lock_guard lock(mutex);
  if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;
  absl::TimeZone zone;
  if (!IsInZoneDatabase(name) || !absl::LoadTimeZone(name, &zone)) return nullptr;
  return &loaded.try_emplace(name, zone).first->second;
}

std::optional<TimeZone> TimeZone::Find(std::string_view name) {
  TimeZone zone;
  if (const auto offset = ParseOffset({name.data(), name.size()})) {
    zone.offset_ = *offset;
    return zone;
  }
  const Rules* rules = FindRules(std::string(name));
  if (rules == nullptr) return std::nullopt;
  zone.offset_ = rules->first_offset;
  if (!rules->transitions.empty()) {
    zone.rules_ = rules;
    zone.end_ = rules->transitions.front().at;
  }
  return zone;
}

TimeZone TimeZone::Load(std::string_view name) {
  if (const auto zone = Find(name)) return *zone;
  throw Invalid("unknown time zone {}; write one like 'Europe/Berlin' or 'GMT+08:00'",
                Quoted(name));
}

TimeZone TimeZone::Of(const Settings& settings) { return Load(NameOf(settings)); }

std::string TimeZone::NameOf(const Settings& settings) {
  const std::string name = settings.Get(keys::kLocalTimeZone);
  return name == "default" ? MachineZoneName() : name;
}

std::string TimeZone::AbbreviationAt(EventTime instant) {
  if (!IsFixed()) {
    const char* name =
        rules_->source.At(absl::FromUnixMillis(instant.time_since_epoch().count())).zone_abbr;
    if (absl::ascii_isalpha(*name)) return name;
  }
  return NameOfOffset(OffsetAt(instant));
}

std::optional<TimeZone::Transition> TimeZone::NextTransition(EventTime instant) const {
  return IsFixed() ? std::nullopt : rules_->Near(instant, 0);
}

std::optional<TimeZone::Transition> TimeZone::PreviousTransition(EventTime instant) const {
  return IsFixed() ? std::nullopt : rules_->Near(instant, -1);
}

void TimeZone::Seek(EventTime instant) {
  if (IsFixed()) return;
  const auto previous = PreviousTransition(instant);
  const auto next = NextTransition(instant);
  offset_ = previous ? previous->after : rules_->first_offset;
  begin_ = previous ? previous->at : EventTime::min();
  end_ = next ? next->at : EventTime::max();
}

EventTime TimeZone::Resolve(LocalTime local, Skipped skipped, Repeated repeated) {
  const EventTime wall(local.time_since_epoch());
  // Passes the transitions that are wholly over by `local`, from a time before any that is not.
  Seek(wall - kLargestJump);
  while (const auto next = NextTransition(begin_)) {
    const bool fits_before = wall - next->before < next->at;
    const bool fits_after = wall - next->after >= next->at;
    if (fits_before && (!fits_after || repeated == Repeated::kFirst)) break;
    if (!fits_after) return skipped == Skipped::kForward ? wall - next->before : next->at;
    Seek(next->at);
  }
  return wall - offset_;
}

}  // namespace weir
