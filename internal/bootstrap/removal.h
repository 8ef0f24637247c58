// Taking parts of Flux out of a cluster without setting off its pruning.
#pragma once

#include <span>

#include "internal/bootstrap/environment.h"
#include "internal/cluster/objects.h"

namespace flux::bootstrap {

// Deletes `refs`, and waits until they are gone. A timeout names what holds each one.
Status DeleteAndWait(const Task& task, std::span<const ObjectRef> refs);

// Deletes the Deployments called `names`, and waits until their pods have gone. A controller that
// is still running may put one back, which is then deleted again.
Status StopControllers(const Task& task, const std::string& namespace_name,
                       const std::vector<std::string>& names);

// Deletes CRDs, given whole, and their objects. Their controller must have stopped: Flux's
// finalizers are removed, so that whatever the objects deployed stays.
Status RemoveCrds(const Task& task, std::span<const Node> crds);

// Removes objects that are no longer part of Flux, in the order that is safe.
Status RemoveComponents(const Task& task, const std::string& namespace_name,
                        const ObjectRefs& parts);

}  // namespace flux::bootstrap
