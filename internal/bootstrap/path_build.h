// A Flux Kustomization's whole path, built as kustomize-controller builds it.
#pragma once

#include <vector>

#include "internal/bootstrap/build.h"

namespace flux::bootstrap {

// What kustomize-controller builds for `kustomization` from a commit of the GitRepository `source`,
// before it decrypts or substitutes anything. kNotFound if the commit lacks its path.
Result<std::vector<Node>> BuildPath(const Task& task, const git::Snapshot& commit,
                                    const Node& source, const Node& kustomization);

// Flux builds the root's whole path, where a kustomization further up or the root's own settings
// may change Flux's objects again. This makes the same changes, so that neither undoes the other.
Status AdoptChangesFromPath(const Task& task, const git::Snapshot& commit, FluxBuild& build);

}  // namespace flux::bootstrap
