#include "jobmanager/scheduler/restart_strategy.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <random>
#include <string>

#include "common/base/setting_keys.h"

namespace weir {
namespace {

Duration Between(Instant earlier, Instant later) {
  return std::chrono::floor<Duration>(later - earlier);
}

class FixedDelay final : public RestartStrategy {
 public:
  FixedDelay(int64_t restarts, Duration delay) : restarts_left_(restarts), delay_(delay) {}

  std::optional<Duration> OnFailure(Instant /*now*/) override {
    if (restarts_left_ == 0) return std::nullopt;
    --restarts_left_;
    return delay_;
  }

 private:
  int64_t restarts_left_;
  Duration delay_;
};

class FailureRate final : public RestartStrategy {
 public:
  explicit FailureRate(const Settings& settings)
      : most_failures_(settings.Get(keys::kFailureRateMaxFailures)),
        interval_(settings.Get(keys::kFailureRateInterval)),
        delay_(settings.Get(keys::kFailureRateDelay)) {}

  std::optional<Duration> OnFailure(Instant now) override {
    failures_.push_back(now);
    while (Between(failures_.front(), now) > interval_) failures_.pop_front();
    if (failures_.size() > most_failures_) return std::nullopt;
    return delay_;
  }

 private:
  size_t most_failures_;
  Duration interval_;
  Duration delay_;
  std::deque<Instant> failures_;
};

class ExponentialDelay final : public RestartStrategy {
 public:
  ExponentialDelay(const Settings& settings, uint64_t seed)
      : initial_ms_(static_cast<double>(settings.Get(keys::kInitialBackoff).count())),
        longest_ms_(static_cast<double>(settings.Get(keys::kMaxBackoff).count())),
        multiplier_(settings.Get(keys::kBackoffMultiplier)),
        jitter_(settings.Get(keys::kBackoffJitter)),
        reset_after_(settings.Get(keys::kResetBackoffThreshold)),
        most_in_a_row_(settings.Get(keys::kAttemptsBeforeResetBackoff)),
        random_(seed) {}

  std::optional<Duration> OnFailure(Instant now) override {
    if (in_a_row_ == 0 || Between(last_failure_, now) - last_delay_ >= reset_after_) {
      in_a_row_ = 0;
      backoff_ms_ = initial_ms_;
    }
    if (++in_a_row_ > most_in_a_row_) return std::nullopt;
    backoff_ms_ = std::min(backoff_ms_, longest_ms_);
    const double factor = 1 + jitter_ * std::uniform_real_distribution(-1.0, 1.0)(random_);
    last_failure_ = now;
    last_delay_ = Duration(std::llround(std::min(backoff_ms_ * factor, longest_ms_)));
    backoff_ms_ *= multiplier_;
    return last_delay_;
  }

 private:
  double initial_ms_;
  double longest_ms_;
  double multiplier_;
  double jitter_;
  Duration reset_after_;
  int64_t most_in_a_row_;
  std::mt19937_64 random_;

  int64_t in_a_row_ = 0;
  double backoff_ms_ = 0;
  Instant last_failure_;
  Duration last_delay_{};
};

}  // namespace

std::unique_ptr<RestartStrategy> MakeRestartStrategy(const Settings& settings, uint64_t seed) {
  const std::string type = settings.Get(keys::kRestartStrategy);
  if (type == "exponential-delay") return std::make_unique<ExponentialDelay>(settings, seed);
  if (type == "failure-rate") return std::make_unique<FailureRate>(settings);
  if (type == "fixed-delay") {
    return std::make_unique<FixedDelay>(settings.Get(keys::kFixedDelayAttempts),
                                        settings.Get(keys::kFixedDelay));
  }
  return std::make_unique<FixedDelay>(0, Duration::zero());
}

}  // namespace weir
