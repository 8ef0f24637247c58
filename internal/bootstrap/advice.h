#pragma once

#include "internal/bootstrap/proposal.h"
#include "internal/forecast/forecast.h"

namespace flux::bootstrap {

// Warns of what a change may run into but should not be stopped for: edits in Git that it
// overwrites, an old Kubernetes, API versions that the release lacks, variables with no value, and
// waits that will stall. Fails only if the cluster cannot be read or the context ends.
Status Advise(const Task& task, const Request& request, const Installation& installation,
              const Proposal& proposal, const forecast::Forecast& forecast);

}  // namespace flux::bootstrap
