#pragma once

#include "internal/tf/value.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// Returns `state` with what Git and the cluster now hold.
Result<tf::Value> RefreshBootstrapGit(const bootstrap::Task& task, tf::Value state,
                                      PrivateState private_state);

}  // namespace flux::provider
