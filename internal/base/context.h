#pragma once

#include <stop_token>

#include "internal/base/clock.h"
#include "internal/base/result.h"

namespace flux {

// The deadline and the cancellation of one operation. Every call that can block takes one, and
// returns promptly once it has ended. Immutable, cheap to copy, and safe to share between threads.
class Context {
 public:
  // No deadline. `clock` must outlive the context and all that derive from it.
  explicit Context(std::stop_token stop = {}, const Clock& clock = SystemClock())
      : stop_(std::move(stop)), clock_(&clock) {}

  // A copy that ends `timeout` from now, or at this context's deadline if that comes first.
  [[nodiscard]] Context WithTimeout(Duration timeout) const;
  // A copy that ends `timeout` from now even if this context's deadline has passed, for explaining
  // a wait that timed out. Cancellation still applies.
  [[nodiscard]] Context WithGrace(Duration timeout) const;
  // A copy that `stop` cancels, in place of whatever cancels this one.
  [[nodiscard]] Context WithStop(std::stop_token stop) const;

  // Fails with kCancelled or kDeadlineExceeded once the context has ended. The message says no
  // more than that: the caller adds what it was waiting for.
  [[nodiscard]] Status Check() const;
  // Sleeps for `duration` or until the context ends, then returns Check().
  [[nodiscard]] Status Sleep(Duration duration) const;

  // Never negative.
  Duration Remaining() const;
  // For a std::stop_callback that wakes a blocked system call.
  const std::stop_token& stop_token() const { return stop_; }
  const Clock& clock() const { return *clock_; }

 private:
  std::stop_token stop_;
  const Clock* clock_;
  TimePoint deadline_ = TimePoint::max();
  Duration timeout_{};  // the allowance that set `deadline_`, for the message
};

// Whether `error` only reports the end of a Context.
inline bool IsContextEnd(const Error& error) {
  return error.code == ErrorCode::kCancelled || error.code == ErrorCode::kDeadlineExceeded;
}

}  // namespace flux
