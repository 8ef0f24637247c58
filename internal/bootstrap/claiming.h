// Taking an installation as the resource's own. cluster/claim.h says what a claim is.
#pragma once

#include "internal/bootstrap/standing.h"

namespace flux::bootstrap {

// Claims the Flux that `build` describes, and returns the resource's identity. A create draws a new
// owner ID. kConflict if another run has claimed it since `recognition` was made.
Result<checks::Identity> TakeClaim(const Task& task, const Installation& installation,
                                   const Recognition& recognition, const FluxBuild& build);

// For a create that has failed, and so leaves no state: the former owner, if there was one, has the
// installation again. This is tried even if the operation was cancelled.
void GiveClaimBack(const Task& task, const Recognition& recognition,
                   const checks::Identity& identity);

// Gives an installation from before there were claims and marks its own, and changes nothing else.
// Returns the record's provenance as it then is.
Result<Provenance> ClaimAndProtect(const Task& task, const Record& record);

// For tidying up after a failure: a short time of its own, whatever has become of `task`'s.
Task ForCleanUp(const Task& task);

}  // namespace flux::bootstrap
