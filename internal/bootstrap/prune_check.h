#pragma once

#include "internal/bootstrap/proposal.h"

namespace flux::bootstrap {

// Refuses a change after which Flux would prune itself, could no longer build its path, or would be
// left in mid-move. Unless the spec allows it, also refuses one that would delete workloads or a
// CRD that has objects. Removing an object from Flux's own directory through the configuration is
// asking for its removal.
Status CheckPruning(const Task& task, const Request& request, const Installation& installation,
                    const Proposal& proposal);

}  // namespace flux::bootstrap
