// Turning the state of a flux_bootstrap_git into that of a flux_install, for a `moved` block.
#pragma once

#include <string_view>

#include "internal/tf/operation.h"
#include "internal/tf/value.h"

namespace flux::provider {

// The result describes the Flux as it runs, with a `sync` from Git, so that the plan which follows
// is an ordinary update. The private state stays as it is.
Result<tf::Value> MoveFromBootstrapGit(tf::Operation& operation, std::string_view source_json);

}  // namespace flux::provider
