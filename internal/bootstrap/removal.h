// Taking parts of Flux out of a cluster without setting off its pruning.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "internal/bootstrap/environment.h"
#include "internal/cluster/objects.h"

namespace flux::bootstrap {

// Objects that were deleted and are still terminating, each with the reason.
using StuckDeletions = std::map<ObjectRef, std::string>;
// Called at each look for each object that is still terminating, with the time waited so far.
using Unblock = std::function<Status(const Node& object, Duration waited)>;

// Deletes `refs`, and waits until they are gone or waiting cannot help. What Flux puts back is
// deleted again, but not what anything else makes anew, as Kubernetes does a `default`
// ServiceAccount. A timeout names what holds each object.
Result<StuckDeletions> DeleteAndWait(const Task& task, std::span<const ObjectRef> refs,
                                     const Unblock& unblock = {});
void WarnOfStuckDeletions(const Task& task, const StuckDeletions& stuck);

// Deletes the Deployments called `names`, and waits until their pods have gone. A controller that
// is still running may put one back, which is then deleted again.
//
// Returns the stranded pods: those that were deleted, but whose node is dead or has not confirmed
// it in half of the time that is left. They may still run, so the caller must delete their
// ServiceAccounts before any object that they would prune. Pods that are `known_stranded` are not
// waited for again.
Result<std::vector<Node>> StopControllers(const Task& task, const std::string& namespace_name,
                                          const std::vector<std::string>& names,
                                          std::span<const Node> known_stranded = {});
void WarnOfStrandedPods(const Task& task, std::span<const Node> pods);

// Removes the finalizers of Flux's controllers from a live object, and leaves any others. With
// `suspend`, also suspends an object that has deployed something, so that a controller which still
// runs would not remove that. Does nothing if the object has changed since it was read.
Status RemoveFluxFinalizers(const Task& task, const Node& object, bool suspend = false);

// Deletes CRDs, given whole, and their objects. Flux's finalizers are removed, so that whatever the
// objects deployed stays. Their controller must have stopped, or be stranded and without rights.
Status RemoveCrds(const Task& task, std::span<const Node> crds, bool has_stranded_pods);

// Removes objects that are no longer part of Flux, in the order that is safe.
Status RemoveComponents(const Task& task, const std::string& namespace_name,
                        const ObjectRefs& parts);

}  // namespace flux::bootstrap
