#pragma once

#include <optional>

#include "common/base/error.h"
#include "common/base/time_zone.h"

namespace weir {

// What the value of an expression may depend on, beside its row.
class EvaluationContext {
 public:
  // Without a session zone: what needs one is an error, and is never computed in a wrong zone.
  EvaluationContext() = default;
  // `clock` must outlive whatever is given the context.
  explicit EvaluationContext(TimeZone zone, const Clock& clock = SystemClock())
      : zone_(zone), clock_(&clock) {}

  TimeZone zone() const {
    if (!zone_) throw Invalid("the session's time zone is not known here");
    return *zone_;
  }

  const Clock& clock() const { return *clock_; }

 private:
  std::optional<TimeZone> zone_;
  const Clock* clock_ = &SystemClock();
};

}  // namespace weir
