#include "internal/oci/connection.h"

#include "internal/base/strings.h"
#include "internal/oci/challenge.h"
#include "internal/oci/login.h"

namespace flux::oci {
namespace {

std::optional<Challenge> FindChallenge(const http::Response& response) {
  for (const auto& [name, value] : response.headers) {
    if (!EqualsIgnoringCase(name, "WWW-Authenticate")) continue;
    if (std::optional<Challenge> challenge = ParseChallenge(value)) return challenge;
  }
  return std::nullopt;
}

// A server that wants HTTPS answers plain HTTP with a 400, or with a redirect to itself.
bool WantsHttps(const Url& origin, const http::Response& response) {
  const Result<Url> location = ParseUrl(response.FindHeader("Location"));
  return response.status == 400 ||
         (location && location->scheme == "https" && location->host == origin.host);
}

Error Combine(const Error& over_https, const Error& over_http) {
  // A server that is down fails in the same way twice.
  if (over_https.code == ErrorCode::kUnavailable && over_http.code == over_https.code)
    return over_https;
  const bool may_clear = over_http.code == ErrorCode::kUnavailable;
  return {may_clear ? over_http.code : over_https.code,
          fmt::format("{}. Over plain HTTP: {}", over_https.message, over_http.message)};
}

}  // namespace

Result<Reply> Connection::Get(const Context& context, std::string_view target,
                              http::Request request) {
  const Learned before = learned();
  request.authorization = before.authorization;
  Reply reply = TRY(before.origin ? Send(context, *before.origin, target, request)
                                  : Discover(context, target, request));
  const Url origin = *learned().origin;
  // Only the registry's own challenge is answered, or a redirect could choose the token service.
  if (reply.response.status == 401 && SameOrigin(reply.url, origin)) {
    request.authorization = TRY(Renew(context, before.authorization, reply));
    if (request.authorization != before.authorization) {
      reply = TRY(Send(context, origin, target, request));
    }
  }

  const int status = reply.response.status;
  if (status == 200) return reply;
  const std::string said = DescribeStatus(reply.response);
  if (status == 404) return Fail(ErrorCode::kNotFound, "{}", said);
  if (status != 401 && status != 403) {
    return Fail(ErrorCode::kFailed, "{} answered {}", reply.url.Authority(), said);
  }
  Error refusal = LoginRefusal(access_, reply.response);
  if (!SameOrigin(reply.url, origin)) {
    refusal.message = fmt::format(
        "the registry redirects to {}, which answered {}. Credentials are sent only to the "
        "registry's own address",
        reply.url.Authority(), said);
  }
  return std::unexpected(std::move(refusal));
}

Connection::Learned Connection::learned() {
  const std::lock_guard lock(mutex_);
  return learned_;
}

Result<Reply> Connection::Discover(const Context& context, std::string_view target,
                                   http::Request request) {
  bool body_started = false;
  if (request.on_body) {
    request.on_body = [&body_started, sink = request.on_body](std::string_view piece) {
      body_started = true;
      return sink(piece);
    };
  }
  Url origin = TRY(ParseUrl("https://" + access_.address.host));
  const auto send = [&]() -> Result<http::Response> {
    request.url = TRY(ResolveReference(origin, target)).ToString();
    return client_->Send(context, request);
  };
  // kInvalid means that a reply came, and was too large.
  const auto unanswered = [&](const Result<http::Response>& response) {
    return !response && !body_started && !IsContextEnd(response.error()) &&
           response.error().code != ErrorCode::kInvalid;
  };

  Result<http::Response> response = send();
  if (unanswered(response) && (access_.insecure || IsLoopbackOrRfc1918(origin))) {
    Error over_https = std::move(response).error();
    origin.scheme = "http";
    response = send();
    if (response && WantsHttps(origin, *response)) return std::unexpected(std::move(over_https));
    if (unanswered(response)) return std::unexpected(Combine(over_https, response.error()));
  }
  if (!response) return std::unexpected(std::move(response).error());
  {
    const std::lock_guard lock(mutex_);
    // The origin never changes, so an authorization cannot pass from HTTPS to HTTP.
    if (!learned_.origin) learned_.origin = origin;
  }
  return FinishExchange(context, *client_, TRY(ResolveReference(origin, target)), request,
                        *std::move(response));
}

Result<Reply> Connection::Send(const Context& context, const Url& origin, std::string_view target,
                               const http::Request& request) {
  return Exchange(context, *client_, TRY(ResolveReference(origin, target)), request);
}

Result<Secret> Connection::Renew(const Context& context, const Secret& refused,
                                 const Reply& refusal) {
  const CancellableMutex::Guard guard = TRY(renewal_.Lock(context));
  const Learned current = learned();
  if (current.authorization != refused) return current.authorization;  // another thread renewed it
  const std::optional<Challenge> challenge = FindChallenge(refusal.response);
  if (!challenge) return refused;
  Secret renewed = TRY(AnswerChallenge(context, *client_, access_, *current.origin, *challenge));
  const std::lock_guard lock(mutex_);
  learned_.authorization = renewed;
  return renewed;
}

}  // namespace flux::oci
