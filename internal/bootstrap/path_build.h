// The root Kustomization's whole path, as it bears on Flux's own objects.
#pragma once

#include <vector>

#include "internal/bootstrap/build.h"

namespace flux::bootstrap {

// forecast::BuildPath(), for a commit of the GitRepository `source`.
Result<std::vector<Node>> BuildPath(const Task& task, const git::Snapshot& commit,
                                    const Node& source, const Node& kustomization,
                                    std::string_view only_resource = "");

// Flux builds the root's whole path, where a kustomization further up or the root's own settings
// may change or delete Flux's objects. This makes the same changes, so that neither undoes the
// other.
Status AdoptChangesFromPath(const Task& task, const git::Snapshot& commit, FluxBuild& build);

}  // namespace flux::bootstrap
