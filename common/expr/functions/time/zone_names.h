#pragma once

#include <optional>
#include <string_view>

#include "common/expr/functions/time/date_parser.h"

namespace weir::expr {

// A zone as a function's argument names it, for Prepared. Also takes Java's three-letter ids, such
// as PST for America/Los_Angeles.
struct NamedZone {
  explicit NamedZone(std::string_view name);

  std::optional<TimeZone> zone;  // Nothing if the name is unknown.
};

// In microseconds. The time lies in `zone`, unless its text has an offset, an abbreviation such as
// PDT or a zone of its own. Nothing if that is unknown or the instant is out of range.
std::optional<int64_t> InstantOf(const ParsedTime& parsed, TimeZone& zone,
                                 TimeZone::Repeated repeated);

}  // namespace weir::expr
