// The pipeline of a create or an update:
//
//   read -> render -> forecast -> check -> deliver -> apply -> wait
//
// Each stage has a file of its name. A stage returns a new value, and never alters an earlier one.
#pragma once

#include "internal/lifecycle/check.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// The stages up to the check. They only read, so they need no right to write to Git or the cluster.
Result<CheckedChange> PrepareChange(const Operation& operation, const Request& request);

// All the stages. This works from any starting point: an empty cluster, an interrupted run, or a
// running Flux that no state knows of. It makes at most one commit, and one more for each stop
// of an upgrade. After a failure it can simply be run again.
Result<Outcome> Converge(const Operation& operation, const Request& request);

}  // namespace flux::lifecycle
