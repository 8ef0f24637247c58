#pragma once

#include "internal/lifecycle/operation.h"
#include "internal/tf/value.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// Returns `state` with what Git and the cluster now hold.
Result<tf::Value> RefreshBootstrapGit(const lifecycle::Operation& operation, tf::Value state,
                                      PrivateState private_state);

}  // namespace flux::provider
