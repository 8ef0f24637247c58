#pragma once

#include <vector>

#include "internal/bootstrap/installation.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {

// Removes all that the root has deployed, apart from Flux itself, while the controllers still run.
// What depends on something goes before it, so an operator outlives its custom resources. Objects
// that are marked never to be pruned stay. Works while Flux is paused too, but warns of what only
// a running controller could have removed, such as a Helm release.
Status RemoveWorkloads(const Task& task, const Installation& installation);

// The writes that RemoveWorkloads() would make. Only reads.
Result<std::vector<kube::Action>> ListWorkloadActions(const Task& task,
                                                      const Installation& installation);

}  // namespace flux::bootstrap
