// The create and the update of flux_bootstrap_git.
#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/tf/resource.h"

namespace flux::provider {

// Returns the new state, and updates `notes`.
Result<tf::Value> Apply(const bootstrap::Task& task, const tf::Change& change,
                        tf::PrivateData& notes);

}  // namespace flux::provider
