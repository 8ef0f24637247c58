// Finding and deleting the parts of a whole Flux, for a destroy. lifecycle/uninstall.cc has the
// order.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"
#include "internal/kube/permissions.h"
#include "internal/manifests/options.h"

namespace flux::cluster {

// A Flux that the resource may uninstall.
struct OwnFlux {
  std::string namespace_name;
  Installation installation;
  std::vector<ObjectRef> secrets;  // the Secrets and ConfigMaps that the provider wrote
  ObjectRefs owned;                // those Secrets, and the objects that the root lists as owned

  // Whether a live object came from this Flux's release.
  bool HasPart(const Node& live) const;
};

struct PartRemoval {
  std::vector<std::string> controllers;
  // The namespace of another Flux in the cluster, which needs the CRDs. Empty if there is none.
  std::string other_namespace;
  std::vector<Node> crds;  // the CRDs to delete, whole
};

// Only reads. `components` are the controllers that the configuration installs.
Result<PartRemoval> FindPartsToRemove(const Connection& cluster, const OwnFlux& flux,
                                      manifests::StringSet components);

// The requests that an uninstall makes, apart from those that remove workloads.
std::vector<kube::Action> ListRemovalActions(const OwnFlux& flux, const PartRemoval& removal,
                                             bool may_delete_namespace);

// Deletes the Secrets, the roles and the other small parts, after which a stranded controller has
// no rights. Call it after StopControllers() and before RemoveCrds().
Status RemoveSmallParts(const Connection& cluster, const OwnFlux& flux, const PartRemoval& removal);

}  // namespace flux::cluster
