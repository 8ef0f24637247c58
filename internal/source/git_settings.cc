#include "internal/source/git_settings.h"

#include "internal/base/url.h"

namespace flux::source {

std::vector<Secret> GitSettings::Passwords() const {
  std::vector<Secret> passwords{committer.openpgp_passphrase, committer.ssh_signing_passphrase,
                                pull_request.token};
  for (const git::Access* access : {&push, &cluster_access()}) {
    passwords.insert(passwords.end(), {access->url.password, access->http.password,
                                       access->http.bearer_token, access->ssh.passphrase});
  }
  return passwords;
}

std::string SyncUrl(const git::Access& access) {
  Url url = access.url;
  const std::string& username = access.ssh.username;
  if (url.scheme != "ssh") {
    url.user.clear();
  } else if (!username.empty() && username != "git") {
    url.user = username;
  } else if (url.user.empty()) {
    url.user = "git";
  }
  return url.ToString();
}

bool IsAnonymous(const git::Access& access) {
  return access.url.scheme != "ssh" && access.url.password.empty() &&
         access.http == git::HttpAccess();
}

}  // namespace flux::source
