#pragma once

#include "internal/bootstrap/proposal.h"
#include "internal/forecast/forecast.h"

namespace flux::bootstrap {

// Warns of what a change may run into but should not be stopped for: edits in Git that it
// overwrites, additional files that nothing lists, an old Kubernetes, kinds and API versions that
// the installation lacks, variables with no value or a bad name, and waits that will stall. Fails
// only if the cluster cannot be read or the context ends.
Status Advise(const Task& task, const Request& request, const Installation& installation,
              const Proposal& proposal, const forecast::Forecast& forecast);

// Warns of a branch or a path that a plan finds missing from `tip`. It needs no cluster, and comes
// before the guards, since a typing error there is the likely cause of what they refuse. Fails only
// if the context ends.
Status WarnOfNewDestination(const Task& task, const Request& request, const Repository& repository,
                            const git::BranchTip& tip);

}  // namespace flux::bootstrap
