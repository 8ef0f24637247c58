// Rendering in reverse, for import: the options behind existing files or live objects.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "internal/base/result.h"
#include "internal/manifests/options.h"
#include "internal/release/version.h"

namespace flux::manifests {

struct RecoveredComponents {
  // Empty if the manifests say "latest" and their images are of no known release.
  std::optional<release::Version> version;
  ComponentsOptions options;
};

// Recovers all options but `controllers`. Of the objects it reads the Deployments and the
// NetworkPolicies. kNotFound if there is no Flux controller among them.
Result<RecoveredComponents> RecoverComponents(std::span<const document::Node> objects);
Result<RecoveredComponents> RecoverComponents(std::string_view components_yaml);

// What the plain options cannot express comes back in `source_spec` and
// `kustomization_spec`, without the values that the API server fills in by default. `path` comes
// back without its leading "./". kNotFound unless there is one GitRepository and one Kustomization.
Result<SyncOptions> RecoverSync(std::span<const document::Node> objects);
Result<SyncOptions> RecoverSync(std::string_view sync_yaml);

// Like RecoverSync(), for a live root source of any kind. It sets `ref` and not `branch`.
Result<SyncOptions> RecoverLiveSync(const document::Node& source, document::Node kustomization);

}  // namespace flux::manifests
