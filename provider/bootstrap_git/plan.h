#pragma once

#include "internal/tf/resource.h"
#include "provider/config/services.h"

namespace flux::provider {

// Completes the plan of a create, an update or a destroy, and refuses what would be unsafe. It
// contacts Git and the cluster only if something changes and their settings are known.
Status PlanBootstrapGit(Services& services, tf::Operation& operation, tf::Change& change);

}  // namespace flux::provider
