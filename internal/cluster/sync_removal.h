// Removing the sync objects of a Flux that stays installed, without making it prune.
#pragma once

#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"

namespace flux::cluster {

// Deletes the root Kustomization, and leaves everything that it has applied.
Status DeleteRootAndKeepWorkloads(const Connection& cluster, const Installation& installation);

// The Flux objects, other than Kustomizations, that refer to `source`.
Result<ObjectRefs> ListOtherUsersOfSource(const Connection& cluster, const ObjectRef& source);

}  // namespace flux::cluster
