#pragma once

#include "internal/bootstrap/installation.h"

namespace flux::bootstrap {

// Removes all that the root has deployed, apart from Flux itself, while the controllers still run.
// What depends on something goes before it, so an operator outlives its custom resources. Objects
// that are marked never to be pruned stay.
Status RemoveWorkloads(const Task& task, const Installation& installation);

}  // namespace flux::bootstrap
