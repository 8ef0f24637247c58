#pragma once

#include "internal/bootstrap/preflight.h"

namespace flux::bootstrap {

// Brings Git and the cluster to the spec, and waits for Flux. It works from any starting point: an
// empty cluster, an interrupted run, or a running Flux that nothing has a record of. It makes at
// most one commit, and after a failure it can simply be run again.
Result<Outcome> Converge(const Task& task, const Request& request);

}  // namespace flux::bootstrap
