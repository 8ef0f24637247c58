#pragma once

#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/tf/value.h"
#include "provider/bootstrap_git/private_state.h"

namespace flux::provider {

// The state of the Flux that runs in `namespace_name`, as read from the cluster and from Git.
Result<tf::Value> ImportBootstrapGit(const lifecycle::Operation& operation,
                                     const std::string& namespace_name, PrivateState private_state);

}  // namespace flux::provider
