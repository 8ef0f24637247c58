// Gathers what checks/committed_secrets.h needs, and asks it.
#pragma once

#include "internal/bootstrap/proposal.h"

namespace flux::bootstrap {

// Refuses a commit that would leak a secret, or break another cluster's sync.
Status CheckCommit(const Task& task, const Request& request, const Proposal& proposal);

}  // namespace flux::bootstrap
