#include "internal/git/github_app.h"

#include "internal/base/duration.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/git/packet.h"
#include "internal/http/conventions.h"

namespace flux::git {

namespace {

using document::Node;

constexpr size_t kMaxReplyBytes = size_t{16} << 20;
constexpr Duration kNewTokenPatience = std::chrono::seconds(10);

}  // namespace

Result<InstallationTokens> InstallationTokens::Create(const GitHubApp& app) {
  const std::string_view app_id = Trim(app.app_id);
  const int64_t installation = ParseInt(Trim(app.installation_id)).value_or(0);
  if (app_id.empty() || installation <= 0 || app.private_key.empty()) {
    return Fail(ErrorCode::kInvalid,
                "a GitHub App needs its app ID, its installation ID and its private key");
  }
  auto key = TRY(While("the GitHub App's key", crypto::PrivateKey::Parse(app.private_key)));
  TRY(While("the GitHub App's key", key.SignJwt("{}")));
  Url url = TRY(While("the GitHub App's base URL",
                      ParseUrl(app.base_url.empty() ? "https://api.github.com" : app.base_url)));
  if (url.path.ends_with('/')) url.path.pop_back();
  return InstallationTokens(std::string(app_id),
                            fmt::format("{}://{}{}/app/installations/{}/access_tokens", url.scheme,
                                        url.Authority(), url.path, installation),
                            std::move(key));
}

Result<Secret> InstallationTokens::Get(const Context& context, http::Client& client) {
  if (token_.empty() || context.clock().WallNow() >= renew_at_) {
    TRY(While(fmt::format("getting a token for GitHub App {} from {}", app_id_, endpoint_),
              Mint(context, client)));
  }
  return token_;
}

Result<http::Response> InstallationTokens::Use(
    const Context& context, http::Client& client,
    const std::function<Result<http::Response>(const Secret&)>& attempt) {
  TRY(Get(context, client));
  Backoff backoff(std::chrono::milliseconds(250), std::chrono::seconds(2));
  bool may_replace = true;
  while (true) {
    const bool is_new = context.clock().Now() - minted_at_ < kNewTokenPatience;
    http::Response response = TRY(attempt(token_));
    const int status = response.status;
    if (status / 100 == 2) has_worked_ = true;
    if (status == 401 && may_replace && (has_worked_ || !is_new)) {
      token_ = Secret();
      TRY(Get(context, client));
    } else if (is_new && (status == 401 || status == 403 || status == 404)) {
      TRY(While(fmt::format("the server answered HTTP {} to the GitHub App's new token", status),
                context.Sleep(backoff.Next())));
    } else {
      return response;
    }
    may_replace = false;
  }
}

Status InstallationTokens::Mint(const Context& context, http::Client& client) {
  const WallTime now = context.clock().WallNow();
  const int64_t seconds = std::chrono::system_clock::to_time_t(now);
  // GitHub allows ten minutes at most; the margins allow for a clock that is a little off.
  const Secret jwt = TRY(key_.SignJwt(document::ToJson(
      Node::Map({{"iat", seconds - 60}, {"exp", seconds + 480}, {"iss", app_id_}}))));
  const http::Response response =
      TRY(client.Send(context, {.method = "POST",
                                .url = endpoint_,
                                .headers = {{"Accept", "application/vnd.github+json"}},
                                .authorization = http::BearerAuthorization(jwt.Reveal()),
                                .max_body_bytes = kMaxReplyBytes}));
  outage_ = http::AsksToWait(response) ? Outage::kBusy : Outage::kFaltering;
  const Node reply = document::ParseJson(response.body).value_or(Node());
  if (response.status != 201 || reply["token"].AsString().empty()) {
    const bool passing = http::IsTransient(response.status) || outage_ == Outage::kBusy;
    return Fail(passing ? ErrorCode::kUnavailable : ErrorCode::kUnauthenticated, "HTTP {} {}",
                response.status, ServerWords(reply["message"].AsString()));
  }
  token_ = Secret(reply["token"].AsString());
  minted_at_ = context.clock().Now();
  has_worked_ = false;
  renew_at_ = now + (ParseTimestamp(reply["expires_at"].AsString()).value_or(now) - now) / 4 * 3;
  return {};
}

}  // namespace flux::git
