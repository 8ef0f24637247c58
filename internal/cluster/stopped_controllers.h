// Finishing deletions that wait for a Flux controller which is not running.
#pragma once

#include "internal/base/clock.h"
#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"

namespace flux::cluster {

// Removes Flux's finalizers from a terminating object whose controller has stopped, or from such
// objects in a terminating Namespace. Returns the objects whose finalizers were removed.
//
// A controller that is not scaled to zero may only be restarting, so it gets some time first.
// `waited` is how long the object has been terminating.
Result<ObjectRefs> RemoveFinalizersOfStoppedControllers(const Connection& cluster,
                                                        const Installation& installation,
                                                        const Node& object, Duration waited);

}  // namespace flux::cluster
