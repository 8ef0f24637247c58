#include "provider/common/private_state.h"

#include "internal/base/strings.h"

namespace flux::provider {
namespace {

// These keys are in users' state, so they never change.
constexpr const char* kLatestVersion = "latest_version";
constexpr const char* kInstalledVersion = "installed_version";
constexpr const char* kVersionBeforeGit = "version_before_git";
// Stored in brackets, so that an empty list differs from an absent entry.
constexpr const char* kHostKeyAlgorithms = "host_key_algorithms";
// Stored as the commit, the branch and the URL, with spaces between them.
constexpr const char* kSeenCommit = "seen_commit";
constexpr const char* kPaused = "paused";
constexpr const char* kUnobserved = "unobserved";
constexpr const char* kPlannedAsNew = "planned_as_new";
// The members of lifecycle::InstallationRecord.
constexpr const char* kCluster = "cluster";
constexpr const char* kOwner = "owner";
constexpr const char* kUrl = "url";
constexpr const char* kBranch = "branch";
constexpr const char* kPushHostKeys = "push_host_keys";
constexpr const char* kPruneLabels = "marked";
constexpr const char* kForeignNamespace = "foreign_namespace";
constexpr const char* kForeignKustomization = "foreign_kustomization";
constexpr const char* kForeignSecret = "foreign_secret";

std::string SeenCommitSuffix(const source::GitSettings& git) {
  return fmt::format(" {} {}", git.branch, source::SyncUrl(git.push));
}

}  // namespace

bool PrivateState::HasEntriesOfAnApply() const {
  return !data_.Get(kHostKeyAlgorithms).empty() || !data_.Get(kOwner).empty();
}

void PrivateState::SetApplied(const std::string& version, const std::string& commit,
                              const source::GitSettings& git,
                              const lifecycle::InstallationRecord& record) {
  SetInstalledVersion(version);
  SetSeenCommit(commit, git);
  SetInstallationRecord(record);
  data_.Set(kHostKeyAlgorithms, fmt::format("[{}]", HostKeyAlgorithmsOf(git)));
  for (const char* key : {kLatestVersion, kVersionBeforeGit, kPaused, kUnobserved, kPlannedAsNew}) {
    data_.Set(key, "");
  }
}

lifecycle::InstallationRecord PrivateState::GetInstallationRecord() const {
  return {.identity = {data_.Get(kCluster), data_.Get(kOwner)},
          .url = data_.Get(kUrl),
          .branch = data_.Get(kBranch),
          .push_host_keys = data_.Get(kPushHostKeys),
          .has_prune_labels = GetFlag(kPruneLabels),
          .namespace_is_foreign = GetFlag(kForeignNamespace),
          .kustomization_is_foreign = GetFlag(kForeignKustomization),
          .secret_is_foreign = GetFlag(kForeignSecret)};
}

void PrivateState::SetInstallationRecord(const lifecycle::InstallationRecord& record) {
  data_.Set(kCluster, record.identity.cluster_id);
  data_.Set(kOwner, record.identity.owner);
  data_.Set(kUrl, record.url);
  data_.Set(kBranch, record.branch);
  data_.Set(kPushHostKeys, record.push_host_keys);
  SetFlag(kPruneLabels, record.has_prune_labels);
  SetFlag(kForeignNamespace, record.namespace_is_foreign);
  SetFlag(kForeignKustomization, record.kustomization_is_foreign);
  SetFlag(kForeignSecret, record.secret_is_foreign);
}

std::string PrivateState::LatestVersion() const { return data_.Get(kLatestVersion); }
void PrivateState::SetLatestVersion(const std::string& version) {
  data_.Set(kLatestVersion, version);
}

std::string PrivateState::InstalledVersion() const { return data_.Get(kInstalledVersion); }
void PrivateState::SetInstalledVersion(const std::string& version) {
  data_.Set(kInstalledVersion, version);
}

std::string PrivateState::VersionBeforeUpgradeInGit() const { return data_.Get(kVersionBeforeGit); }
void PrivateState::SetVersionBeforeUpgradeInGit(const std::string& version) {
  data_.Set(kVersionBeforeGit, version);
}

std::optional<std::string> PrivateState::AppliedHostKeyAlgorithms() const {
  const std::string bracketed = data_.Get(kHostKeyAlgorithms);
  if (bracketed.empty()) return std::nullopt;
  return bracketed.substr(1, bracketed.size() - 2);
}

std::string PrivateState::SeenCommit(const source::GitSettings& git) const {
  const std::string stored = data_.Get(kSeenCommit);
  std::string_view commit = stored;
  return ConsumeSuffix(commit, SeenCommitSuffix(git)) ? std::string(commit) : "";
}

void PrivateState::SetSeenCommit(const std::string& commit, const source::GitSettings& git) {
  data_.Set(kSeenCommit, commit.empty() ? "" : commit + SeenCommitSuffix(git));
}

bool PrivateState::RefreshSawPause() const { return GetFlag(kPaused); }
void PrivateState::SetRefreshSawPause(bool saw_pause) { SetFlag(kPaused, saw_pause); }

bool PrivateState::RefreshWasSkipped() const { return GetFlag(kUnobserved); }
void PrivateState::SetRefreshWasSkipped(bool skipped) { SetFlag(kUnobserved, skipped); }

bool PrivateState::WasPlannedAsNew() const { return GetFlag(kPlannedAsNew); }
void PrivateState::SetPlannedAsNew() { SetFlag(kPlannedAsNew, true); }

std::string HostKeyAlgorithmsOf(const source::GitSettings& git) {
  const git::Access& access = git.cluster_access();
  return access.url.scheme == "ssh" ? Join(access.ssh.host_key_algorithms, ",") : "";
}

}  // namespace flux::provider
