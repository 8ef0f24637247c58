#include "internal/kube/transport.h"

#include "internal/base/retry.h"
#include "internal/document/json.h"
#include "internal/http/conventions.h"
#include "internal/kube/refusal.h"

namespace flux::kube {
namespace {

using std::chrono::seconds;

// A server that asks for a pause is alive, and gets more patience than one that fails.
constexpr int kMaxAttempts = 11;
constexpr int kMaxFaults = 6;
constexpr seconds kFaultWindow(25);
constexpr seconds kLongestRetryAfter(60);

// What the server asks for when it turns a request away without acting on it.
std::optional<Duration> RequestedPause(const http::Response& response) {
  const std::optional<Duration> asked = http::RetryAfter(response, kLongestRetryAfter);
  return response.status == 429 ? asked.value_or(Duration()) : asked;
}

Result<Node> ReadReply(const http::Response& response, const Call& call) {
  if (call.status != nullptr) *call.status = response.status;
  if (call.unserved != nullptr) *call.unserved = IsUnservedPath(response);
  if (response.status / 100 != 2) {
    if (call.rejection != nullptr) *call.rejection = RejectionIn(response);
    Error error = DescribeRefusal(response);
    if (call.concerns_secret) {
      error.message = WithoutSecretValues(error.message, call.body ? *call.body : Node());
    }
    return std::unexpected(std::move(error));
  }
  Result<Node> reply = document::ParseJson(response.body);
  if (reply && reply->is_map()) return reply;
  return Fail(ErrorCode::kFailed,
              "the reply is not a JSON object: is this a Kubernetes API server?");
}

}  // namespace

Result<Node> Transport::Send(const Context& context, const Call& call) {
  const std::string body = call.body ? document::ToJson(*call.body) : "";
  http::Request request{
      .method = call.method, .url = address_ + call.path, .headers = impersonation_, .body = body};
  request.headers.push_back({"Accept", call.accept});
  if (call.body) request.headers.push_back({"Content-Type", call.content_type});

  const Clock& clock = context.clock();
  const TimePoint start = clock.Now();
  std::optional<TimePoint> resume_at;
  int faults = 0;
  const auto retryable = [&](const Error& error) {
    if (error.code != ErrorCode::kUnavailable) return false;
    return resume_at.has_value() ||
           (call.repeatable && ++faults < kMaxFaults && clock.Now() - start < kFaultWindow);
  };
  const RetryPolicy policy{.max_attempts = kMaxAttempts,
                           .first_pause = std::chrono::milliseconds(200),
                           .retryable = retryable};
  return Retry(context, policy, [&]() -> Result<Node> {
    if (call.rejection != nullptr) *call.rejection = {};
    if (const auto until = std::exchange(resume_at, std::nullopt)) {
      TRY(context.Sleep(*until - clock.Now()));
    }
    const http::Response response = TRY(SendAuthenticated(context, request));
    if (const auto pause = RequestedPause(response)) resume_at = clock.Now() + *pause;
    return ReadReply(response, call);
  });
}

Result<http::Response> Transport::SendAuthenticated(const Context& context,
                                                    http::Request& request) {
  for (bool replayed = false;; replayed = true) {
    TRY(limiter_->Acquire(context));
    const Login login = TRY(credentials_.Current(context));
    request.authorization = login.authorization;
    http::Response response = TRY(login.http->Send(context, request));
    if (response.status != 401 || replayed || !credentials_.Reject(login)) return response;
  }
}

}  // namespace flux::kube
