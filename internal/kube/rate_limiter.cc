#include "internal/kube/rate_limiter.h"

#include <algorithm>

namespace flux::kube {
namespace {

// Capped at a year, so that no setting overflows the clock.
Duration TimeToEarn(double tokens, double qps) {
  const std::chrono::duration<double> seconds(std::min(tokens / qps, 365 * 24 * 3600.0));
  return std::chrono::round<Duration>(seconds);
}

}  // namespace

RateLimiter::RateLimiter(RateLimit limit)
    : interval_(TimeToEarn(1, limit.qps)), capacity_(TimeToEarn(limit.burst, limit.qps)) {}

Status RateLimiter::Acquire(const Context& context) {
  TRY(context.Check());
  std::unique_lock lock(mutex_);
  const TimePoint now = context.clock().Now();
  full_at_ = std::max(full_at_, now) + interval_;
  const Duration wait = full_at_ - capacity_ - now;
  lock.unlock();
  if (wait <= Duration::zero()) return {};
  Status slept = context.Sleep(wait);
  if (!slept) {
    lock.lock();
    full_at_ -= interval_;  // the token was not spent
  }
  return slept;
}

}  // namespace flux::kube
