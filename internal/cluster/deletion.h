// Deleting objects, and waiting until they are gone.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "internal/base/clock.h"
#include "internal/cluster/access.h"

namespace flux::cluster {

// Objects that were deleted and are still terminating, each with the reason.
using StuckDeletions = std::map<ObjectRef, std::string>;

// Is called at each poll for each object that is still terminating, with the time waited so far.
using Unblock = std::function<Status(const Node& object, Duration waited)>;

// Starts the deletions, and does not wait.
Status DeleteAll(const Connection& cluster, std::span<const ObjectRef> refs);

// Deletes `refs`, and waits until they are gone or waiting cannot help. An object that Flux puts
// back is deleted again. An object that anything else creates again is left, as Kubernetes does
// with a `default` ServiceAccount. A timeout names what blocks each object.
Result<StuckDeletions> DeleteAndWait(const Connection& cluster, std::span<const ObjectRef> refs,
                                     const Unblock& unblock = {});

void WarnOfStuckDeletions(const Connection& cluster, const StuckDeletions& stuck);

// Polls until `remaining` lists nothing. In an error, `what` follows "waiting for".
Status WaitUntilNone(const Connection& cluster, std::string_view what,
                     const std::function<Result<std::vector<std::string>>()>& remaining);

}  // namespace flux::cluster
