// Deleting Flux's namespace, which is the last step of a destroy.
#pragma once

#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/part_removal.h"

namespace flux::cluster {

// Whether the namespace may be deleted, with a warning if it may not. It stays if it
// `was_there_before` the resource, or if it holds anything that does not belong to Flux, Kubernetes
// or the resource.
Result<bool> NamespaceMayGo(const Connection& cluster, const OwnFlux& flux, bool was_there_before);

// Returns whether the namespace was deleted, and only warns if Kubernetes cannot finish the
// deletion. If that is foreseen and the resource `is_replaced`, the namespace stays, since Flux
// cannot be installed in a terminating namespace.
Result<bool> RemoveNamespace(const Connection& cluster, const std::string& namespace_name,
                             bool has_stranded_pods, bool is_replaced);

}  // namespace flux::cluster
