#include "internal/base/context.h"

#include <algorithm>

#include "internal/base/duration.h"

namespace flux {

Context Context::WithTimeout(Duration timeout) const {
  return timeout < Remaining() ? WithGrace(timeout) : *this;
}

Context Context::WithGrace(Duration timeout) const {
  Context derived = *this;
  const TimePoint now = clock_->Now();
  derived.deadline_ = now + std::min<Duration>(timeout, TimePoint::max() - now);
  derived.timeout_ = timeout;
  return derived;
}

Context Context::WithStop(std::stop_token stop) const {
  Context derived = *this;
  derived.stop_ = std::move(stop);
  return derived;
}

Status Context::Check() const {
  if (stop_.stop_requested()) return Fail(ErrorCode::kCancelled, "interrupted");
  if (clock_->Now() >= deadline_) {
    return Fail(ErrorCode::kDeadlineExceeded, "timed out after {}", FormatDuration(timeout_));
  }
  return {};
}

Status Context::Sleep(Duration duration) const {
  clock_->SleepUntil(duration < Remaining() ? clock_->Now() + duration : deadline_, stop_);
  return Check();
}

Duration Context::Remaining() const {
  return std::max<Duration>(deadline_ - clock_->Now(), Duration::zero());
}

}  // namespace flux
