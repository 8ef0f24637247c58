// The Git repository of the provider block, as this machine reaches it.
//
// An SSH server's host keys are pinned by the first of these that has them: the configuration, the
// cluster's Git Secret, and the state. Only a first install takes them from the server.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "internal/base/clock.h"
#include "internal/base/context.h"
#include "internal/document/node.h"
#include "internal/git/options.h"
#include "internal/git/remote.h"
#include "internal/source/git_settings.h"
#include "internal/source/revision.h"

namespace flux::source {

inline constexpr std::string_view kCannotReadGit = "Cannot read the Git repository";

// How long a server gets to answer when it may be one that only the cluster can reach. Such an
// address may swallow packets rather than refuse them.
inline constexpr Duration kProbeTimeout = std::chrono::seconds(20);

// Host keys from outside the configuration.
struct StoredHostKeys {
  // The cluster's Git Secret: absent unless NeedsStoredHostKeys(), and null if it is missing.
  std::optional<document::Node> live_secret;
  std::string from_state;  // an earlier result of Repository::HostKeysToRecord()
};

// Whether the settings name an SSH server without giving its host keys.
bool NeedsStoredHostKeys(const GitSettings& settings);
// Lets the SSH handshake run while the caller reads the stored host keys.
void ConnectEarly(const GitSettings& settings, const OpenRemote& open_remote);

Revision RevisionOf(const git::Snapshot& snapshot);

class Repository {
 public:
  // Does not contact the server. `settings` must outlive the result.
  static Result<Repository> Open(const GitSettings& settings, OpenRemote open_remote,
                                 StoredHostKeys host_keys = {});

  // A default Repository stands for none, as a resource that writes nothing to Git has. Its branch
  // has no files, no source follows it, and it has no host keys to record. Call nothing else on it.
  bool is_configured() const { return settings_ != nullptr; }

  const GitSettings& settings() const { return *settings_; }
  const std::shared_ptr<git::Remote>& remote() const { return remote_; }
  const std::optional<document::Node>& live_secret() const { return host_keys_.live_secret; }

  // The branch that the settings name.
  Result<Branch> ReadBranch(const Context& context) const;
  // The branch as it was when `commit` was its tip. kNotFound if the commit is gone.
  Result<Branch> ReadBranchAt(const Context& context, std::string_view commit) const;
  // Whether a GitRepository follows that branch, by either of the repository's addresses.
  bool IsFollowedBy(const document::Node& source) const;

  // Opens any repository for reading. Stored host keys pin its server, if they cover it.
  Result<std::shared_ptr<git::Remote>> OpenForReading(const git::Access& access) const;
  // The pinned host keys for `access`, or else those that its server shows. `outdated` applies
  // only to stored keys: those in the configuration would come back at the next plan.
  Result<std::string> KnownHosts(const Context& context, const git::Access& access,
                                 git::OutdatedPins outdated = git::OutdatedPins::kKeep) const;
  // The host keys of the server that the provider pushes to, if the state must keep them because
  // neither the configuration nor the cluster's Secret will. Otherwise "".
  Result<std::string> HostKeysToRecord(const Context& context, bool manages_secret) const;

 private:
  git::Access Pinned(git::Access access) const;

  const GitSettings* settings_ = nullptr;
  OpenRemote open_remote_;
  StoredHostKeys host_keys_;
  std::shared_ptr<git::Remote> remote_;
};

}  // namespace flux::source
