// Refusals of a change that the cluster, as it is now, could not take safely.
#pragma once

#include <optional>
#include <span>

#include "internal/base/result.h"
#include "internal/cluster/pending_writes.h"
#include "internal/document/node.h"

namespace flux::checks {

// Refuses to start Flux's controllers while any of the `terminating` objects is left. The
// controllers would carry out those deletions, and prune the objects' workloads.
Status CheckNothingIsTerminating(std::span<const document::Node> terminating);

// Decides on an object of a built-in kind whose update the API server rejects. Flux would then
// apply nothing at all, so the change is refused, unless the user has told Flux to replace the
// object. Returns whether it must be replaced.
//
// `rejection_if_new` is the result of a dry run as a new object. Flux deletes a forced object
// whatever is wrong with it, so the object must be one that can be created again.
Result<bool> CheckRejectedUpdate(const cluster::PendingObject& object, const document::Node& root,
                                 const Error& rejection,
                                 const std::optional<Error>& rejection_if_new);

}  // namespace flux::checks
