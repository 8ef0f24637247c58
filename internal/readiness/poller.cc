#include "internal/readiness/poller.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/retry.h"

namespace flux::readiness {
namespace {

// An API server that has just restarted refuses users until it has loaded their roles.
constexpr Duration kRefusalPatience = std::chrono::seconds(10);

// This much of a look may be only the distance to the API server, which is then not busy.
constexpr Duration kTimeInTransit = std::chrono::milliseconds(250);

bool IsRefusal(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated;
}

std::unexpected<Error> Ended(const Error& end, const std::string& missing,
                             const std::string& api_failure) {
  std::string message = fmt::format("{} waiting for {}", end.message,
                                    missing.empty() ? "the Kubernetes API to answer" : missing);
  if (!api_failure.empty()) message += fmt::format(" (the last poll failed: {})", api_failure);
  return std::unexpected(Error{end.code, std::move(message)});
}

}  // namespace

Status Poll(const Context& context, const PollSettings& settings,
            const std::function<Result<Round>()>& look) {
  Backoff backoff(settings.min_interval, settings.max_interval);
  std::string missing;
  std::string api_failure;
  TimePoint refusals_count_from = TimePoint::min();
  while (true) {
    const TimePoint began = context.clock().Now();
    if (Result<Round> round = look()) {
      if (round->missing.empty()) return {};
      if (round->progressed) backoff.Reset();
      missing = std::move(round->missing);
      api_failure.clear();
      refusals_count_from = began + settings.max_interval + kRefusalPatience;
    } else if (IsContextEnd(round.error())) {
      // A look that the context cut short is worth quoting only when nothing better is known.
      if (missing.empty() && api_failure.empty()) api_failure = std::move(round).error().message;
    } else {
      if (round.error().code == ErrorCode::kUnavailable) {
        refusals_count_from = context.clock().Now() + settings.max_interval + kRefusalPatience;
      } else if (!IsRefusal(round.error()) || began >= refusals_count_from) {
        return std::unexpected(std::move(round).error());
      }
      api_failure = std::move(round).error().message;
      Log(LogLevel::kDebug, "polling the cluster failed, and will be retried: {}", api_failure);
    }
    const Duration took = context.clock().Now() - began;
    const Duration rest =
        std::clamp(took - kTimeInTransit, Duration::zero(), settings.max_interval);
    if (const Status slept = context.Sleep(std::max(backoff.Next() - took, rest)); !slept) {
      return Ended(slept.error(), missing, api_failure);
    }
  }
}

}  // namespace flux::readiness
