// Waiting for Flux to take a change up.
#pragma once

#include "internal/bootstrap/install.h"
#include "internal/bootstrap/proposal.h"

namespace flux::bootstrap {

// Until source-controller is ready, and the source holds the followed commit or a later one.
Status WaitForSource(const Task& task, const Goal& goal);

// As far as the spec asks and the followed ref allows. A root that `installation` shows was failing
// before an update, and that still fails, is a warning: no apply could clear it. kConflict if Flux
// has put the source's previous settings back.
Status WaitForSync(const Task& task, const Request& request, const Installation& installation,
                   const Proposal& proposal, const Installed& installed);

}  // namespace flux::bootstrap
