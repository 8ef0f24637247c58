#pragma once

#include "internal/tf/resource.h"
#include "provider/bootstrap_git/private_state.h"
#include "provider/config/services.h"

namespace flux::provider {

// What the steps of one plan of flux_bootstrap_git work with.
struct Planning {
  Services& services;
  tf::Change& change;
  PrivateState private_state;
  // The resource's `kubernetes` attribute: from state for a destroy, and otherwise as configured.
  tf::Value kubernetes;
  // Limited by the resource's `read` timeout.
  Context context;
  WarningLog warnings;

  // Whether the settings for reaching Git and the cluster are known.
  bool CanConnect() const {
    return services.git().IsWhollyKnown() && services.ClusterIsKnown(kubernetes);
  }
};

}  // namespace flux::provider
