// The refresh of flux_bootstrap_git.
#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/tf/resource.h"

namespace flux::provider {

// Returns `state` with what Git and the cluster now hold, and updates `notes`.
Result<tf::Value> Refresh(const bootstrap::Task& task, tf::Value state, tf::PrivateData& notes);

}  // namespace flux::provider
