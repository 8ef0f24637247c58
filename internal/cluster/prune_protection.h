// Writing the marks that prune_labels.h describes. None of this restarts a controller, and a
// missing object is no error.
#pragma once

#include "internal/cluster/access.h"
#include "internal/cluster/prune_labels.h"

namespace flux::cluster {

Status ProtectFromPruning(const Connection& cluster, const ObjectRefs& refs);
// Lets Flux prune them again, unless they are kept by the user.
Status RemovePruneProtection(const Connection& cluster, const ObjectRefs& refs);
Status ListAsOwned(const Connection& cluster, const std::string& namespace_name,
                   const ObjectRefs& owned);

}  // namespace flux::cluster
