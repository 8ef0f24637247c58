#pragma once

#include <optional>
#include <string>

#include "internal/lifecycle/spec.h"
#include "internal/source/git_settings.h"
#include "internal/tf/private_data.h"

namespace flux::provider {

// What a resource that installs Flux keeps in Terraform's private data. Any entry may be absent,
// and then reads as "" or false. This is a view: its setters change the data that it was made from.
class PrivateState {
 public:
  explicit PrivateState(tf::PrivateData& data) : data_(data) {}

  // Whether the data has one of the entries that an apply always stores.
  bool HasEntriesOfAnApply() const;
  // Records a successful apply, and clears what the refresh and the plan stored for it.
  void SetApplied(const std::string& version, const std::string& commit,
                  const source::GitSettings& git, const lifecycle::InstallationRecord& record);

  lifecycle::InstallationRecord GetInstallationRecord() const;
  void SetInstallationRecord(const lifecycle::InstallationRecord& record);

  // The release that `latest` meant at the last refresh. Terraform plans twice but refreshes once,
  // so this makes both plans and the apply agree.
  std::string LatestVersion() const;
  void SetLatestVersion(const std::string& version);

  // The release that the last apply installed, for when `version` is `latest`.
  std::string InstalledVersion() const;
  void SetInstalledVersion(const std::string& version);

  // The `version` that state had before a refresh took a newer one from Git.
  std::string VersionBeforeUpgradeInGit() const;
  void SetVersionBeforeUpgradeInGit(const std::string& version);

  // What HostKeyAlgorithmsOf() gave at the last apply, or nothing if that was not stored.
  std::optional<std::string> AppliedHostKeyAlgorithms() const;

  // The commit that the last refresh or apply saw, or "" if that was on another branch or URL than
  // `git` has. Both of Terraform's plans compute their values from this commit, so they agree even
  // if someone pushes between them.
  std::string SeenCommit(const source::GitSettings& git) const;
  void SetSeenCommit(const std::string& commit, const source::GitSettings& git);

  // The last refresh found a suspended source, or a pause that the configuration did not ask for.
  bool RefreshSawPause() const;
  void SetRefreshSawPause(bool saw_pause);

  // The last refresh could not read Git or the cluster, so the next apply must converge even if the
  // plan shows no drift.
  bool RefreshWasSkipped() const;
  void SetRefreshWasSkipped(bool skipped);

  // Set by the plan of a create. If a destroy finds it, Terraform is replacing a tainted resource,
  // and has withheld that resource's own private data.
  bool WasPlannedAsNew() const;
  void SetPlannedAsNew();

 private:
  bool GetFlag(const char* key) const { return !data_.Get(key).empty(); }
  void SetFlag(const char* key, bool flag) { data_.Set(key, flag ? "true" : ""); }

  tf::PrivateData& data_;
};

// The SSH host key algorithms that the cluster is to accept, joined by commas.
std::string HostKeyAlgorithmsOf(const source::GitSettings& git);

}  // namespace flux::provider
