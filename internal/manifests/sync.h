// The two sync objects as trees. For this module only.
#pragma once

#include <string_view>

#include "internal/manifests/options.h"

namespace flux::manifests {

// The cluster-admin account that the root Kustomization uses under the multi-tenancy lockdown.
inline constexpr std::string_view kRootServiceAccount = "kustomize-controller";

document::Node SourceSpec(const SyncOptions& options);
document::Node KustomizationSpec(const SyncOptions& options);

// Whether the object is Flux's, and not another API's kind of the same name.
bool IsGitRepository(const document::Node& object);
bool IsKustomization(const document::Node& object);

}  // namespace flux::manifests
