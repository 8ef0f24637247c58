#include "internal/delivery/forge/api.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <utility>

#include "internal/base/duration.h"
#include "internal/base/format.h"
#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/git/packet.h"
#include "internal/http/conventions.h"

namespace flux::delivery::forge {
namespace {

using std::chrono::seconds;

constexpr size_t kMaxReplyBytes = size_t{32} << 20;
constexpr seconds kLongestLimit = std::chrono::hours(1);
// GitHub asks for a minute's pause after a limit that comes with no time. GitLab's limits on single
// endpoints name no time either, and count by the minute.
constexpr seconds kUntimedLimit = std::chrono::minutes(1);
// The hosts give the end of a limit as a Unix time. Gateways give the seconds that are left.
constexpr int64_t kLeastUnixTime = 1'000'000'000;
// A GitHub App's token takes a moment to reach all of GitHub's servers.
constexpr seconds kNewTokenPatience{10};
// How long a host may keep failing before the call gives up.
constexpr seconds kFaultPatience = std::chrono::minutes(1);

// The hosts put their reason in "message" or "error", as a text, a list or a map. GitHub adds
// details in "errors", where some have only a field and a code.
std::string ReasonIn(const Node& body) {
  std::vector<std::string> parts;
  for (const Node* part : {&body["message"], &body["error"], &body["error_description"]}) {
    if (!part->is_null()) parts.push_back(part->is_string() ? part->text() : ToJson(*part));
  }
  for (const Node& error : body["errors"].items()) {
    std::string detail = error.is_string() ? error.text() : error["message"].AsString();
    if (detail.empty()) detail = Trim(error["field"].AsString() + " " + error["code"].AsString());
    parts.push_back(std::move(detail));
  }
  std::erase(parts, "");
  return Join(parts, ": ");
}

// How long the reply asks us to stay away. A reply that uses up the quota asks that too.
std::optional<Duration> RateLimitIn(const http::Response& response, std::string_view reason,
                                    WallTime now) {
  if (const auto pause = http::RetryAfter(response, kLongestLimit)) return pause;
  for (const std::string prefix : {"X-RateLimit-", "RateLimit-"}) {
    const std::optional<int64_t> reset = ParseInt(response.FindHeader(prefix + "Reset"));
    if (!reset || response.FindHeader(prefix + "Remaining") != "0") continue;
    const int64_t left =
        *reset < kLeastUnixTime ? *reset : *reset - std::chrono::system_clock::to_time_t(now);
    return seconds(std::clamp<int64_t>(left, 0, kLongestLimit.count()) + 1);
  }
  const std::string words = ToLower(reason);
  if (words.contains("rate limit") || words.contains("requested too many times"))
    return kUntimedLimit;
  return std::nullopt;
}

bool HasNextPage(const http::Response& response) {
  return response.FindHeader("Link").contains("rel=\"next\"") ||
         !response.FindHeader("X-Next-Page").empty();
}

bool MayBeNewToken(int status) { return status == 401 || status == 403 || status == 404; }

}  // namespace

Result<Reply> Api::Send(const Context& context, const std::string& method, const std::string& url,
                        const Node& body) {
  const std::string json = body.is_null() ? "" : document::ToJson(body);
  http::Request request{.method = method,
                        .url = url,
                        .headers = {{"Accept", "application/json"}},
                        .body = json,
                        .max_body_bytes = kMaxReplyBytes};
  if (!json.empty()) request.headers.push_back({"Content-Type", "application/json"});

  const TimePoint begun = context.clock().Now();
  const auto may_clear = [&](const Error& error) {
    const TimePoint now = context.clock().Now();
    if (error.code != ErrorCode::kUnavailable) return false;
    return limited_until_ > now ? limited_until_ - now < context.Remaining()
                                : now < std::max(begun, limited_until_) + kFaultPatience;
  };
  bool may_renew = static_cast<bool>(credential_.renew);
  const auto attempt = [&]() -> Result<Reply> {
    Reply reply = TRY(SendOnce(context, request));
    if (reply.succeeded()) token_is_new_until_ = {};
    if (MayBeNewToken(reply.status) && context.clock().Now() < token_is_new_until_) {
      may_renew = false;
    } else if (reply.status == 401 && std::exchange(may_renew, false)) {
      credential_.renew();
    } else {
      return reply;
    }
    return Fail(ErrorCode::kUnavailable, "the host refused the GitHub App's token with HTTP {} {}",
                reply.status, reply.message);
  };
  return While(fmt::format("{} {}", method, url),
               Retry(context, {.max_attempts = 1000, .retryable = may_clear}, attempt));
}

Result<Reply> Api::SendOnce(const Context& context, http::Request& request) {
  const auto rate_limited = [&] {
    return Fail(ErrorCode::kUnavailable, "the host's rate limit allows no request for another {}",
                FormatDuration(std::chrono::ceil<seconds>(limited_until_ - context.clock().Now())));
  };
  if (const Duration pause = limited_until_ - context.clock().Now(); pause > Duration::zero()) {
    if (pause >= context.Remaining()) return rate_limited();
    Log(LogLevel::kInfo, "waiting: {}", rate_limited().error().message);
    TRY(context.Sleep(pause));
  }
  request.authorization = TRY(credential_.authorize(context));
  if (credential_.renew &&
      std::exchange(last_authorization_, request.authorization) != request.authorization)
    token_is_new_until_ = context.clock().Now() + kNewTokenPatience;
  const http::Response response = TRY(client_->Send(context, request));

  Reply reply{response.status, document::ParseJson(response.body).value_or(Node()),
              HasNextPage(response)};
  const std::string_view credential = Split(request.authorization.Reveal(), ' ').back();
  std::string reason = ReasonIn(reply.body);
  if (const std::string_view needed = response.FindHeader("X-Accepted-GitHub-Permissions");
      reply.status == 403 && !needed.empty())
    reason += fmt::format("; it needs {}", needed);
  reply.message = git::ServerWords(ReplaceAll(reason, credential, "(the token)"));
  if (const auto pause = RateLimitIn(response, reply.message, context.clock().WallNow())) {
    limited_until_ = context.clock().Now() + *pause;
    if (reply.status == 403 || reply.status == 429) return rate_limited();
  }
  if (http::IsTransient(reply.status))
    return Fail(ErrorCode::kUnavailable, "the host answered HTTP {} {}", reply.status,
                reply.message);
  return reply;
}

Result<Node> Api::Call(const Context& context, const std::string& method, const std::string& url,
                       const Node& body) {
  Reply reply = TRY(Send(context, method, url, body));
  if (!reply.succeeded() || reply.body.is_null()) return Failure(method, url, reply);
  return std::move(reply.body);
}

Result<std::vector<Node>> Api::List(const Context& context, const std::string& url,
                                    const std::function<bool(const Node&)>& matches,
                                    std::string_view member, int max_pages) {
  std::vector<Node> found;
  for (int page = 1; page <= max_pages; ++page) {
    const Reply reply = TRY(Send(context, "GET", fmt::format("{}&page={}", url, page)));
    if (!reply.succeeded() || !(member.empty() ? reply.body.is_list() : reply.body.is_map()))
      return Failure("GET", url, reply);
    const std::vector<Node>& items = (member.empty() ? reply.body : reply.body[member]).items();
    std::ranges::copy_if(items, std::back_inserter(found), matches);
    if (items.empty() || (!reply.has_next_page && items.size() < kPageSize)) break;
  }
  return found;
}

std::unexpected<Error> Api::Failure(const std::string& method, const std::string& url,
                                    const Reply& reply) const {
  ErrorCode code = ErrorCode::kFailed;
  std::string_view advice;
  if (credential_.renew && MayBeNewToken(reply.status)) {
    code = reply.status == 401 ? ErrorCode::kUnauthenticated : ErrorCode::kForbidden;
    advice =
        " Install the GitHub App on this repository with the right to read and write pull "
        "requests, or set git.pull_request.token.";
  } else if (reply.status == 401) {
    code = ErrorCode::kUnauthenticated;
    advice = " The host does not accept the token. Set git.pull_request.token to a valid one.";
  } else if (reply.status == 403) {
    code = ErrorCode::kForbidden;
    advice =
        " The token lacks the right to do that. Give git.pull_request.token the right to read and "
        "write this repository's pull requests.";
  } else if (reply.status == 404) {
    code = ErrorCode::kForbidden;
    advice =
        " Either the token may not see this repository's pull requests, or git.pull_request.host "
        "or api_url is wrong.";
  } else if (reply.status / 100 == 3) {
    advice =
        " The provider follows no redirect with the token. If the repository has moved, change "
        "git.url; otherwise check git.pull_request.api_url.";
  } else if (reply.succeeded()) {
    advice = " The reply is not the API's JSON. Check git.pull_request.api_url.";
  }
  return Fail(code, "{} {}: the host answered HTTP {}{}.{}", method, url, reply.status,
              reply.message.empty() ? "" : " (" + reply.message + ")", advice);
}

}  // namespace flux::delivery::forge
