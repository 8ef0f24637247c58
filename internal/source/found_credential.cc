#include "internal/source/found_credential.h"

#include <algorithm>
#include <array>

#include "internal/base/secret.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/crypto/key_text.h"
#include "internal/git/address.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"
#include "internal/kube/object.h"
#include "internal/source/reader.h"
#include "internal/source/repository.h"

namespace flux::source {
namespace {

using document::Node;

constexpr std::array kLoginKeys{"bearerToken", "githubAppPrivateKey", "identity", "password"};

Status TryLogin(const Context& context, const GitSettings& settings, const OpenRemote& open_remote,
                const Node& secret, const Url& url) {
  git::Access access = AccessInSecret(url, secret);
  access.proxy_url = settings.push.proxy_url;
  if (url.scheme != "ssh")
    access.http.certificate_authority = settings.push.http.certificate_authority;
  const std::shared_ptr<git::Remote> remote = TRY(open_remote(access, {}));
  TRY(remote->ListRefs(context.WithTimeout(kProbeTimeout), {git::BranchRef(settings.branch)}));
  return {};
}

}  // namespace

git::Access AccessInSecret(const Url& url, const Node& secret) {
  const auto value = [&](std::string_view key) { return SecretValue(secret, key); };
  git::Access access{.url = url};
  if (url.scheme == "ssh") {
    access.ssh = {.private_key = Secret(value("identity")),
                  .passphrase = Secret(value("password")),
                  .known_hosts = value("known_hosts"),
                  .new_key_patience = {}};
  } else if (!value("githubAppPrivateKey").empty()) {
    access.http.github_app = {value("githubAppID"), value("githubAppInstallationID"),
                              Secret(value("githubAppPrivateKey")), value("githubAppBaseURL")};
  } else {
    access.http = {.username = value("username"),
                   .password = Secret(value("password")),
                   .bearer_token = Secret(value("bearerToken"))};
  }
  if (url.scheme != "ssh")
    access.http.certificate_authority = value("ca.crt").empty() ? value("caFile") : value("ca.crt");
  return access;
}

bool HaveSameLogin(const Node& secret, const Node& other) {
  return std::ranges::all_of(kLoginKeys, [&](const char* key) {
    return Trim(crypto::CleanKeyText(SecretValue(secret, key))) ==
           Trim(crypto::CleanKeyText(SecretValue(other, key)));
  });
}

Result<bool> HasWorkingLogin(const Context& context, const GitSettings& settings,
                             const OpenRemote& open_remote, const Node& secret, const Node& source,
                             const Node& live_source) {
  const Result<Url> url = git::ParseAddress(source["spec"]["url"].AsString());
  const bool is_app = !SecretValue(secret, "githubAppPrivateKey").empty();
  if (!url || HaveSameLogin(secret, Node()) ||
      (url->scheme == "ssh") == SecretValue(secret, "identity").empty() ||
      is_app != (source["spec"]["provider"].AsString() == "github")) {
    return false;
  }
  // A login is sent only to the server that it was for.
  const Result<Url> former = git::ParseAddress(live_source["spec"]["url"].AsString());
  const Url& known = former ? *former : settings.push.url;
  if (known.host != url->host || known.EffectivePort() != url->EffectivePort()) return false;

  if (!is_app) {
    const Status tried = TryLogin(context, settings, open_remote, secret, *url);
    TRY(context.Check());
    if (tried || FailedWith(tried, ErrorCode::kUnauthenticated)) return tried.has_value();
  }
  // The server may accept the login only from the cluster's addresses.
  return former && former->path == url->path &&
         kube::FindCondition(live_source, "FetchFailed")["status"].AsString() != "True";
}

// source-controller has a reason of its own only for a Secret that it cannot use. A refusal by the
// server has the same reason as a lost connection, so only the server's words tell them apart.
bool FailsOnCredentials(const Node& live_source) {
  constexpr std::array kSigns{"authenticat", "authoriz",    "access denied",        "forbidden",
                              "knownhosts:", "known_hosts", "repository not found", "x509:"};
  const Node& failed = kube::FindCondition(live_source, "FetchFailed");
  const std::string message = ToLower(failed["message"].AsString());
  return failed["status"].AsString() == "True" &&
         (failed["reason"].AsString() == "AuthenticationFailed" ||
          std::ranges::any_of(kSigns, [&](const char* sign) { return message.contains(sign); }));
}

}  // namespace flux::source
