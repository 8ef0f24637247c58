// The provider block's `git` settings, with every value known.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"

namespace flux::source {

// How to reach the API of the repository's host. An empty field is derived from the push access.
struct PullRequestSettings {
  std::string host;  // the kind of host, such as "github"
  std::string api_url;
  Secret token;
  bool auto_merge = false;
  std::set<std::string> labels;
};

struct GitSettings {
  git::Access push;
  // What the cluster reads the repository with, where that differs from `push`.
  std::optional<git::Access> pull;
  git::Committer committer;
  std::string branch;
  std::string message_appendix;
  PullRequestSettings pull_request;

  const git::Access& cluster_access() const { return pull ? *pull : push; }
  bool cluster_lacks_ssh_key() const {
    return cluster_access().url.scheme == "ssh" && cluster_access().ssh.private_key.empty();
  }
  // Every password, token and passphrase among the settings.
  std::vector<Secret> Passwords() const;
};

using OpenRemote =
    std::function<Result<std::shared_ptr<git::Remote>>(const git::Access&, const git::Committer&)>;

// The address as gotk-sync.yaml has it: with the SSH user, and without HTTP credentials.
std::string SyncUrl(const git::Access& access);

// Whether `access` has no credential that the cluster would need in a Secret.
bool IsAnonymous(const git::Access& access);

}  // namespace flux::source
