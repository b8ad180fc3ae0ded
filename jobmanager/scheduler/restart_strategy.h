#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/base/settings.h"
#include "common/base/time.h"

namespace weir {

// Decides whether, and how soon, a job restarts after a failure that a retry may cure.
class RestartStrategy {
 public:
  virtual ~RestartStrategy() = default;
  // The wait before the next attempt, or nothing if the job should fail.
  virtual std::optional<Duration> OnFailure(Instant now) = 0;
};

// As `restart-strategy.*` asks. `seed` drives the jitter.
std::unique_ptr<RestartStrategy> MakeRestartStrategy(const Settings& settings, uint64_t seed);

}  // namespace weir
