#pragma once

#include "internal/bootstrap/installation.h"

namespace flux::bootstrap {

// Lets a terminating object go if only a controller of Flux that is not running holds it, by
// removing that controller's finalizer. For a Namespace, does so for the objects in it. A
// controller that is not scaled to zero may be restarting, and gets some time: `waited` is how long
// the object has been terminating. Adds the objects to `released`.
Status ReleaseFromStoppedControllers(const Task& task, const Installation& installation,
                                     const Node& object, Duration waited, ObjectRefs& released);

}  // namespace flux::bootstrap
