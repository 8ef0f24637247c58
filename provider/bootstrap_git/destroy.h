#pragma once

#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/tf/value.h"
#include "provider/bootstrap_git/private_state.h"
#include "provider/common/run_claims.h"

namespace flux::provider {

// Removes Flux from the cluster and its files from Git. If `why_unreachable` is not empty, the
// cluster is gone: this removes only the files, and warns with that reason.
Status DestroyBootstrapGit(const lifecycle::Operation& operation, const tf::Value& state,
                           const PrivateState& private_state, RunClaims& claims,
                           const std::string& why_unreachable);

}  // namespace flux::provider
