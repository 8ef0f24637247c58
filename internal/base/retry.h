// Backoff, and the one function that repeats a failed call.
#pragma once

#include <functional>
#include <optional>

#include "internal/base/context.h"

namespace flux {

// Pauses that grow by half from `first` to `longest`. Each is drawn from the upper half of its
// step, so clients that collided once drift apart.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), step_(first) {}

  Duration Next();
  void Reset() { step_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration step_;
};

struct RetryPolicy {
  int max_attempts = 5;
  Duration first_pause = std::chrono::milliseconds(100);
  Duration longest_pause = std::chrono::seconds(2);
  std::function<bool(const Error&)> retryable = [](const Error& error) {
    return error.code == ErrorCode::kUnavailable;
  };
};

// The part of Retry() that does not depend on the result's type.
Status RetryStatus(const Context& context, const RetryPolicy& policy,
                   const std::function<Status()>& attempt);

// Calls `attempt`, which returns a Result, until it succeeds, fails in a way that is not
// retryable, or runs out of attempts. If the context ends first, the error has the context's code
// and still names the last real cause.
template <typename Attempt>
auto Retry(const Context& context, const RetryPolicy& policy, const Attempt& attempt)
    -> decltype(attempt()) {
  std::optional<decltype(attempt())> last;
  TRY(RetryStatus(context, policy, [&]() -> Status {
    if (last.emplace(attempt())) return {};
    return std::unexpected(last->error());
  }));
  return *std::move(last);
}

}  // namespace flux
