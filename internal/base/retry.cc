#include "internal/base/retry.h"

#include <algorithm>
#include <random>

#include "internal/base/log.h"

namespace flux {
namespace {

std::unexpected<Error> EndedAfter(const Error& end, Error cause) {
  cause.code = end.code;
  cause.message = fmt::format("{} ({})", cause.message, end.message);
  return std::unexpected(std::move(cause));
}

}  // namespace

Duration Backoff::Next() {
  const Duration step = std::min(step_, longest_);
  step_ = step + std::min(step / 2, longest_ - step);
  std::random_device random;
  return Duration(std::uniform_int_distribution(step.count() / 2, step.count())(random));
}

Status RetryStatus(const Context& context, const RetryPolicy& policy,
                   const std::function<Status()>& attempt) {
  Backoff backoff(policy.first_pause, policy.longest_pause);
  std::optional<Error> cause;
  for (int count = 1;; ++count) {
    Status status = attempt();
    if (status) return status;
    if (cause && IsContextEnd(status.error()) && !context.Check()) {
      return EndedAfter(context.Check().error(), *std::move(cause));
    }
    if (count >= policy.max_attempts || !policy.retryable(status.error())) return status;
    cause = std::move(status).error();
    Log(LogLevel::kDebug, "attempt {} failed, trying again: {}", count, cause->message);
    if (const Status slept = context.Sleep(backoff.Next()); !slept) {
      return EndedAfter(slept.error(), *std::move(cause));
    }
  }
}

}  // namespace flux
