#include "jobmanager/planner/time_zone.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>

#include <algorithm>

#include "common/base/text.h"
#include "jobmanager/planner/logical/expressions.h"

namespace weir::planner {
namespace {

// "+08:00", "GMT+8" or "UTC-05:30", as what follows the sign.
std::optional<std::string> FixedOffset(absl::string_view zone) {
  if (!absl::ConsumePrefix(&zone, "GMT")) absl::ConsumePrefix(&zone, "UTC");
  if (!absl::ConsumePrefix(&zone, "+") && !absl::ConsumePrefix(&zone, "-")) return std::nullopt;
  if (zone.empty() || zone.size() > 5 || zone.find_first_not_of("0123456789:") != zone.npos) {
    return std::nullopt;
  }
  return std::string(zone);
}

// The name becomes a path in the zone database, which it must not leave.
bool LooksLikeZoneName(const std::string& zone) {
  return !zone.empty() && absl::ascii_isupper(zone[0]) &&
         std::all_of(zone.begin(), zone.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '+' || c == '-';
         });
}

bool HasLocalTime(const Type& type) {
  return type.id() == TypeId::kTimestampLtz ||
         std::any_of(type.fields().begin(), type.fields().end(),
                     [](const Field& field) { return HasLocalTime(field.type); });
}

}  // namespace

bool IsUtc(const std::string& zone) {
  if (zone == "UTC" || zone == "Z" || zone == "default") return true;
  if (const auto offset = FixedOffset(zone)) return offset->find_first_not_of("0:") == offset->npos;
  absl::TimeZone rules;
  if (!LooksLikeZoneName(zone) || !absl::LoadTimeZone(zone, &rules)) {
    throw Invalid("unknown time zone {}; write one like 'Europe/Berlin' or 'GMT+08:00'",
                  Quoted(zone));
  }
  absl::TimeZone::CivilTransition transition;
  return rules.At(absl::UnixEpoch()).offset == 0 &&
         !rules.NextTransition(absl::InfinitePast(), &transition);
}

void CheckTimeZone(const Job& job, const std::string& zone) {
  if (IsUtc(zone)) return;
  for (const NodePtr& node : NodesOf(job)) {
    Operator op = node->op;
    ForEachExpression(op, [&](const ExprPtr& expr) {
      ForEachPart(*expr, [&](const Expr& part) {
        if (!HasLocalTime(part.type)) return;
        throw NotImplementedAt(
            node->span, "TIMESTAMP_LTZ in a time zone other than UTC, such as {},", Quoted(zone));
      });
    });
  }
}

}  // namespace weir::planner
