// The user's repository: how we reach it, and how the cluster does.
#pragma once

#include <memory>
#include <string>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

inline constexpr std::string_view kCannotReadGit = "Cannot read the Git repository";
inline constexpr std::string_view kCannotWriteGit = "Cannot push to the Git repository";
inline constexpr std::string_view kCannotReadCluster = "Cannot read the cluster";

// The address as gotk-sync.yaml has it: with the SSH user, and without HTTP credentials.
std::string SyncUrl(const git::Access& access);
// Whether the cluster would have nothing to put in a Secret.
bool IsAnonymous(const git::Access& access);

class Repository {
 public:
  // Reads the cluster's Secret if its host keys are the pin. Failing those, the pin is
  // `noted_host_keys`, from an earlier HostKeysToNote(). Does not contact the Git server.
  static Result<Repository> Open(const Task& task, const std::string& namespace_name,
                                 const std::string& secret_name, std::string noted_host_keys = "");

  const std::shared_ptr<git::Remote>& remote() const { return remote_; }
  Result<git::BranchTip> ReadTip(const Task& task) const;
  Result<git::CommitOutcome> Commit(const Task& task, const git::ChangeFunction& change) const;
  Status CheckWriteAccess(const Task& task) const;

  // `access`, with the cluster's or the noted host keys as its pin, if it has none and they cover
  // its host.
  git::Access Pinned(git::Access access) const;
  // The pinned host keys for `access`, or else those that its server shows.
  Result<std::string> KnownHosts(const Task& task, const git::Access& access) const;

  // The host keys of the server that we push to, if neither the configuration nor the cluster's
  // Secret will have them the next time; otherwise "".
  Result<std::string> HostKeysToNote(const Task& task, const Spec& spec) const;

  // The cluster's Secret, if Open() had to read it; null if it is missing.
  const std::optional<Node>& live_secret() const { return live_secret_; }

 private:
  std::shared_ptr<git::Remote> remote_;
  std::optional<Node> live_secret_;
  std::string noted_host_keys_;
};

}  // namespace flux::bootstrap
