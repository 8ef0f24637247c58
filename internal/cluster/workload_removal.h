// Removing what Flux has deployed, for prune_on_destroy.
#pragma once

#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"
#include "internal/kube/permissions.h"

namespace flux::cluster {

// Removes all that the root Kustomization has deployed, apart from Flux itself, while the
// controllers still run. An object is removed before what it depends on, so an operator outlives
// its custom resources. Objects that the user has protected from pruning stay.
//
// This works while Flux is paused too, but warns of what only a running controller could have
// removed, such as a Helm release.
Status RemoveWorkloads(const Connection& cluster, const Installation& installation);

// The writes that RemoveWorkloads() would make. Only reads.
Result<std::vector<kube::Action>> ListWorkloadActions(const Connection& cluster,
                                                      const Installation& installation);

}  // namespace flux::cluster
