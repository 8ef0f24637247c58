#include "internal/bootstrap/found_credential.h"

#include <algorithm>
#include <array>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/crypto/key_text.h"
#include "internal/git/address.h"

namespace flux::bootstrap {
namespace {

constexpr std::array kLoginKeys{"bearerToken", "githubAppPrivateKey", "identity", "password"};

std::string ValueOf(const Node& secret, std::string_view key) {
  return Base64Decode(secret["data"][key].AsString()).value_or("");
}

Status TryLogin(const Task& task, const Node& secret, const Url& url) {
  const git::Access& ours = task.environment.git.push;
  git::Access access{.url = url, .proxy_url = ours.proxy_url};
  if (url.scheme == "ssh") {
    access.ssh = {.private_key = Secret(ValueOf(secret, "identity")),
                  .passphrase = Secret(ValueOf(secret, "password")),
                  .known_hosts = ValueOf(secret, "known_hosts"),
                  .new_key_patience = {}};
  } else {
    access.http = {.username = ValueOf(secret, "username"),
                   .password = Secret(ValueOf(secret, "password")),
                   .bearer_token = Secret(ValueOf(secret, "bearerToken")),
                   .certificate_authority = ours.http.certificate_authority};
  }
  const std::shared_ptr<git::Remote> remote = TRY(task.environment.open_remote(access, {}));
  TRY(remote->ListRefs(task.context.WithTimeout(std::chrono::seconds(20)),
                       {git::BranchRef(task.environment.git.branch)}));
  return {};
}

}  // namespace

bool HoldSameLogin(const Node& secret, const Node& other) {
  return std::ranges::all_of(kLoginKeys, [&](const char* key) {
    return Trim(crypto::CleanKeyText(ValueOf(secret, key))) ==
           Trim(crypto::CleanKeyText(ValueOf(other, key)));
  });
}

Result<bool> HoldsWorkingLogin(const Task& task, const Node& secret, const Node& source,
                               const Node& live_source) {
  const Result<Url> url = git::ParseAddress(source["spec"]["url"].AsString());
  const bool is_app = !ValueOf(secret, "githubAppPrivateKey").empty();
  if (!url || HoldSameLogin(secret, Node()) ||
      (url->scheme == "ssh") == ValueOf(secret, "identity").empty() ||
      is_app != (source["spec"]["provider"].AsString() == "github")) {
    return false;
  }
  // A login is sent only to the server that it was for.
  const Result<Url> former = git::ParseAddress(live_source["spec"]["url"].AsString());
  const Url& known = former ? *former : task.environment.git.push.url;
  if (known.host != url->host || known.EffectivePort() != url->EffectivePort()) return false;

  if (!is_app) {
    const Status tried = TryLogin(task, secret, *url);
    TRY(task.context.Check());
    if (tried || FailedWith(tried, ErrorCode::kUnauthenticated)) return tried.has_value();
  }
  // A server may accept it only from the cluster's addresses.
  return former && former->path == url->path &&
         kube::FindCondition(live_source, "FetchFailed")["status"].AsString() != "True";
}

}  // namespace flux::bootstrap
