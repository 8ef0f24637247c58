// Taking a whole Flux out of a cluster, apart from its namespace.
//
// The order of the steps is what keeps workloads alive: a running controller prunes the inventory
// of every Kustomization that is deleted, and deleting a CRD or the namespace deletes those.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// A Flux that is ours to uninstall.
struct OwnFlux {
  std::string namespace_name;
  Installation installation;
  std::vector<ObjectRef> secrets;  // those that we wrote
  ObjectRefs owned;                // these, and the marked objects

  // Whether a live object came from its release.
  bool HasPart(const Node& live) const;
};

struct PartRemoval {
  std::vector<std::string> controllers;
  // Of another Flux in the cluster, which needs the CRDs. Empty if there is none.
  std::string other_namespace;
  std::vector<Node> crds;  // whole; only those to delete
};

// Finds what is to go, and refuses unless the user may remove all of it. Writes nothing.
Result<PartRemoval> PreparePartRemoval(const Task& task, const Record& record, const OwnFlux& flux);

// The step between StopControllers() and RemoveCrds(). Deletes the Secrets, the roles and the other
// small parts, after which a stranded controller has no rights.
Status RemoveParts(const Task& task, const OwnFlux& flux, const PartRemoval& removal);

}  // namespace flux::bootstrap
