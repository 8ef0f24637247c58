// Migrating Flux's stored objects to a newer API version, before an upgrade removes the older one.
#pragma once

#include "internal/cluster/access.h"

namespace flux::cluster {

// Stores every object of `crd`, which must be whole, at the CRD's storage version. Afterwards
// neither the objects' managed fields nor the CRD's status mention another version. No object's
// content changes.
Status MigrateStoredObjects(const Connection& cluster, const Node& crd);

}  // namespace flux::cluster
