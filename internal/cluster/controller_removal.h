// Removing Flux's controllers and CRDs without making Flux prune.
//
// A running controller prunes the inventory of every Kustomization that is deleted, and deleting a
// CRD deletes all objects of its kind. So the controllers must stop before their CRDs are removed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Deletes the Deployments called `names`, and waits until their pods have gone. A controller that
// is still running may put a Deployment back, which is then deleted again.
//
// Returns the stranded pods: those that were deleted, but whose node is dead or has not confirmed
// the deletion within half of the time that is left. They may still run, so the caller must delete
// their ServiceAccounts before any object that they would prune. Pods that are `known_stranded` are
// not waited for again.
Result<std::vector<Node>> StopControllers(const Connection& cluster,
                                          const std::string& namespace_name,
                                          const std::vector<std::string>& names,
                                          std::span<const Node> known_stranded = {});

void WarnOfStrandedPods(const Connection& cluster, std::span<const Node> pods);

// Removes the finalizers of Flux's controllers from a live object, and leaves any others. With
// `suspend`, this also suspends a Kustomization or HelmRelease, so that a controller which still
// runs would not remove its workloads. Does nothing if the object has changed since it was read.
Status RemoveFluxFinalizers(const Connection& cluster, const Node& object, bool suspend = false);

// Deletes `crds`, which must be whole, and their objects. Flux's finalizers are removed first, so
// the objects' workloads stay. Their controller must have stopped, or be stranded and without
// rights.
Status RemoveCrds(const Connection& cluster, std::span<const Node> crds, bool has_stranded_pods);

}  // namespace flux::cluster
