// Writes the prune label and the annotation that prune_labels.h describes. No write here restarts a
// controller, and a missing object is not an error.
#pragma once

#include "internal/cluster/access.h"
#include "internal/cluster/prune_labels.h"

namespace flux::cluster {

// Sets the prune label on `refs`.
Status ProtectFromPruning(const Connection& cluster, const ObjectRefs& refs);
// Removes the prune label from `refs`, except where the user has protected the object too.
Status RemovePruneProtection(const Connection& cluster, const ObjectRefs& refs);
// Records `owned` in the annotation of the root Kustomization.
Status WriteOwnedList(const Connection& cluster, const std::string& namespace_name,
                      const ObjectRefs& owned);

}  // namespace flux::cluster
