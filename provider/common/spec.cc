#include "provider/common/spec.h"

#include "provider/common/attribute_names.h"
#include "provider/common/go_state.h"
#include "provider/common/setup_attributes.h"
#include "provider/common/version.h"

namespace flux::provider {

lifecycle::Spec CompleteSpec(lifecycle::Spec spec, const tf::Change& change,
                             const PrivateState& private_state) {
  const std::string& login = change.config[attr::kRegistryCredentialsWo].AsString();
  if (!login.empty()) spec.registry_credentials = Secret(login);
  spec.manage_pull_secret = !spec.registry_credentials.empty();
  spec.supplied = ToSuppliedObjects(change.config, spec.namespace_name(), /*has_write_only=*/true);

  if (FollowsLatest(change.planned) && FollowsLatest(change.prior) &&
      change.planned[attr::kManifestsPath] == change.prior[attr::kManifestsPath]) {
    const std::string latest = private_state.LatestVersion();
    spec.files.components.version =
        latest.empty() ? InstalledVersion(change.prior, private_state) : latest;
  }
  return spec;
}

lifecycle::PriorState CompletePriorState(lifecycle::Spec spec, const tf::Value& state,
                                         const PrivateState& private_state) {
  // State has no write-only login, so its version number is the only sign of one.
  spec.manage_pull_secret =
      !state[attr::kImagePullSecret].is_null() &&
      (!spec.registry_credentials.empty() || !state[attr::kRegistryCredentialsWoVersion].is_null());
  spec.supplied = ToSuppliedObjects(state, spec.namespace_name(), /*has_write_only=*/false);
  if (FollowsLatest(state)) spec.files.components.version = InstalledVersion(state, private_state);

  lifecycle::InstallationRecord record = private_state.GetInstallationRecord();
  if (PrivateStateWasDropped(state, private_state)) {
    record.was_dropped = true;
    record.secret_is_foreign = true;
    record.kustomization_is_foreign = true;
  }
  return {.spec = std::move(spec), .record = std::move(record)};
}

}  // namespace flux::provider
