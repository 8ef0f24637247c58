// What a commit does to the other clusters that follow the repository.
#pragma once

#include "internal/bootstrap/build.h"
#include "internal/git/remote.h"

namespace flux::bootstrap {

// Refuses to put Flux's directory where another cluster's root Kustomization would build it. Each
// gotk-sync.yaml in the repository stands for a cluster.
Status CheckNoOtherClusterBuilds(const Task& task, const std::string& directory,
                                 const git::Snapshot& before, const git::Snapshot& after);

// The objects that a Flux at the old path would prune once `build`'s files have left Git, as they
// have in `after`. Those in `owned` are marked, and so are safe; the rest are the user's, and came
// in through kustomization.yaml.
Result<ObjectRefs> FindStranded(const Task& task, const FluxBuild& build, const ObjectRefs& owned,
                                const git::Snapshot& before, const git::Snapshot& after);

// Says why Flux's files stay in `directory`.
void WarnOfStranded(const Task& task, const std::string& directory, const ObjectRefs& stranded);

}  // namespace flux::bootstrap
