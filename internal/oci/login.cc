#include "internal/oci/login.h"

#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "internal/http/conventions.h"
#include "internal/oci/limits.h"
#include "internal/oci/transport.h"

namespace flux::oci {
namespace {

Status CheckMaySendCredential(const Access& access, const Url& url) {
  if (!access.credential || url.scheme == "https" || access.insecure || IsLoopback(url)) return {};
  return Fail(ErrorCode::kUnauthenticated,
              "{} asks for a login over plain HTTP. Credentials are sent that way only if insecure "
              "is set",
              url.Authority());
}

// Empty unless there is both a user name and a password.
Secret BasicLogin(const Credential& credential) {
  if (credential.username.empty() || credential.password.empty()) return {};
  return http::BasicAuthorization(credential.username, credential.password);
}

Result<Url> ParseRealm(const Url& origin, std::string_view text) {
  const Result<Url> realm = ParseUrl(text);
  if (!realm || (realm->scheme != "https" && realm->scheme != "http") || !realm->user.empty()) {
    return Fail(ErrorCode::kFailed, "the registry's challenge has no valid URL of a token service");
  }
  if (realm->scheme == "http" && origin.scheme == "https") {
    return Fail(ErrorCode::kFailed,
                "the registry uses HTTPS, and its token service {} does not, which Flux refuses",
                realm->Authority());
  }
  if (realm->Authority() != origin.Authority() && IsInternalAddress(*realm)) {
    return Fail(ErrorCode::kFailed,
                "the registry's token service is at the internal address {}, which Flux refuses "
                "unless that is the registry's own host and port",
                realm->Authority());
  }
  return realm;
}

Result<Reply> RequestToken(const Context& context, http::Client& client, const Access& access,
                           Url realm, const Challenge& challenge) {
  const Credential credential = access.credential.value_or(Credential());
  std::vector<std::string> scopes = {
      PercentEncode(fmt::format("repository:{}:pull", access.address.repository))};
  // Some token services read only the first scope, so the one that the registry asks for leads.
  if (const std::string asked = PercentEncode(challenge.scope);
      !asked.empty() && asked != scopes.front()) {
    scopes.insert(scopes.begin(), asked);
  }
  const std::string service = PercentEncode(challenge.service);

  if (!credential.identity_token.empty()) {
    const std::string form = fmt::format(
        "client_id=terraform-provider-flux&grant_type=refresh_token&refresh_token={}&scope={}"
        "&service={}",
        PercentEncode(credential.identity_token.Reveal()), Join(scopes, "+"), service);
    const http::Request request{.method = "POST",
                                .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                                .body = form,
                                .max_body_bytes = kMaxTokenReplyBytes};
    Reply reply = TRY(Exchange(context, client, realm, request));
    if (reply.response.status != 404) return reply;  // a 404 means that the service lacks OAuth
  }
  realm.query += fmt::format("{}scope={}&service={}", realm.query.empty() ? "" : "&",
                             Join(scopes, "&scope="), service);
  return Exchange(context, client, realm,
                  {.authorization = BasicLogin(credential), .max_body_bytes = kMaxTokenReplyBytes});
}

Result<Secret> ReadToken(const Access& access, const Reply& reply) {
  const http::Response& response = reply.response;
  if (response.status == 401 || response.status == 403) {
    return std::unexpected(LoginRefusal(access, response));
  }
  // OAuth reports a refresh token that is wrong or has expired with a 400.
  if (response.status == 400 && response.body.contains("invalid_grant")) {
    return std::unexpected(LoginRefusal(access, response));
  }
  if (response.status != 200) {
    return Fail(ErrorCode::kFailed, "the token service {} answered {}", reply.url.Authority(),
                DescribeStatus(response));
  }
  const document::Node body = document::ParseJson(response.body).value_or(document::Node());
  for (const char* field : {"access_token", "token"}) {
    Secret bearer = http::BearerAuthorization(body[field].AsString());
    if (!bearer.empty()) return bearer;
  }
  return Fail(ErrorCode::kFailed, "the reply of the token service {} holds no token",
              reply.url.Authority());
}

}  // namespace

Result<Secret> AnswerChallenge(const Context& context, http::Client& client, const Access& access,
                               const Url& origin, const Challenge& challenge) {
  TRY(CheckMaySendCredential(access, origin));
  const Credential credential = access.credential.value_or(Credential());
  if (!credential.registry_token.empty()) {
    return http::BearerAuthorization(credential.registry_token.Reveal());
  }
  if (challenge.scheme == Challenge::Scheme::kBasic) return BasicLogin(credential);
  const Url realm = TRY(ParseRealm(origin, challenge.realm));
  TRY(CheckMaySendCredential(access, realm));
  return ReadToken(access, TRY(RequestToken(context, client, access, realm, challenge)));
}

Error LoginRefusal(const Access& access, const http::Response& response) {
  const std::string status = DescribeStatus(response);
  const ErrorCode code =
      response.status == 403 ? ErrorCode::kForbidden : ErrorCode::kUnauthenticated;
  if (!access.credential) {
    return {code, fmt::format("the registry asks for a login, and none was given ({}). It may also "
                              "answer so if the repository does not exist",
                              status)};
  }
  return {code, fmt::format("the registry refused the login ({}). Check the credential, that it "
                            "may pull this repository, and that the repository exists",
                            status)};
}

}  // namespace flux::oci
