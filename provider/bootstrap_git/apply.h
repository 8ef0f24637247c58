// The create and the update of flux_bootstrap_git.
#pragma once

#include "internal/lifecycle/operation.h"
#include "internal/tf/resource.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// Makes Git and the cluster match the plan, and returns the new state.
Result<tf::Value> ApplyBootstrapGit(const lifecycle::Operation& operation, const tf::Change& change,
                                    PrivateState private_state);

// Gives an installation from an earlier provider its owner ID and its prune protection, and changes
// nothing else.
Status ProtectFromPruning(const lifecycle::Operation& operation, const tf::Value& state,
                          PrivateState private_state);

}  // namespace flux::provider
