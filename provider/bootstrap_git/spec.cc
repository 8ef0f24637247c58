#include "provider/bootstrap_git/spec.h"

#include "internal/manifests/files_spec.h"
#include "provider/bootstrap_git/go_state.h"
#include "provider/bootstrap_git/repository_files.h"
#include "provider/bootstrap_git/schema.h"
#include "provider/bootstrap_git/version.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {
namespace {

using tf::Value;

// The argument goes first, so that the user's own arguments override it.
void PassHostKeyAlgorithmsToSourceController(const std::string& algorithms, lifecycle::Spec& spec) {
  if (algorithms.empty() || !spec.delivery->writes_files()) return;
  std::vector<std::string>& args =
      spec.files.components.options.controllers["source-controller"].args;
  args.insert(args.begin(), "--ssh-hostkey-algos=" + algorithms);
}

// The fields that a plan and a state give in the same way.
Result<lifecycle::Spec> SpecOf(const Value& attributes, const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(ToStruct(BootstrapGitAttributes, attributes));
  const git::Access& reader = git.cluster_access();
  manifests::FilesSpec& files = spec.files;
  files.anonymous = spec.manage_source_secret && source::IsAnonymous(reader);
  files.sync.url = source::SyncUrl(reader);
  files.sync.branch = git.branch;
  files.sync.github_app = spec.manage_source_secret && reader.http.github_app.has_value();
  return spec;
}

}  // namespace

Result<lifecycle::Spec> ToSpec(const tf::Change& change, const PrivateState& private_state,
                               const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(SpecOf(change.planned, git));
  // A write-only value is in the configuration, but not in the plan.
  const std::string& login = change.config[attr::kRegistryCredentialsWo].AsString();
  if (!login.empty()) spec.registry_credentials = Secret(login);
  spec.manage_pull_secret = !spec.registry_credentials.empty();
  PassHostKeyAlgorithmsToSourceController(HostKeyAlgorithmsOf(git), spec);
  if (FollowsLatest(change.planned) && FollowsLatest(change.prior) &&
      change.planned[attr::kManifestsPath] == change.prior[attr::kManifestsPath]) {
    const std::string latest = private_state.LatestVersion();
    spec.files.components.version =
        latest.empty() ? InstalledVersion(change.prior, private_state) : latest;
  }
  return spec;
}

Result<lifecycle::PriorState> ToPriorState(const Value& state, const PrivateState& private_state,
                                           const source::GitSettings& git) {
  lifecycle::Spec spec = TRY(SpecOf(state, git));
  // State has no write-only login, so its version number is the only sign of one.
  spec.manage_pull_secret =
      !state[attr::kImagePullSecret].is_null() &&
      (!spec.registry_credentials.empty() || !state[attr::kRegistryCredentialsWoVersion].is_null());
  PassHostKeyAlgorithmsToSourceController(
      private_state.AppliedHostKeyAlgorithms().value_or(HostKeyAlgorithmsOf(git)), spec);
  if (FollowsLatest(state)) spec.files.components.version = InstalledVersion(state, private_state);

  lifecycle::InstallationRecord record = private_state.GetInstallationRecord();
  if (PrivateStateWasDropped(state, private_state)) {
    record.was_dropped = true;
    record.secret_is_foreign = true;
    record.kustomization_is_foreign = true;
  }
  return lifecycle::PriorState{
      .spec = std::move(spec), .files = FromRepositoryFiles(state), .record = std::move(record)};
}

}  // namespace flux::provider
