// Tells the parts of a Flux installation, the objects from a Flux release, from other workloads.
//
// A release labels its objects with app.kubernetes.io/part-of and app.kubernetes.io/instance. Those
// labels are not enough: add-ons use part-of too, and the root Kustomization's `commonMetadata` can
// overwrite either, on Flux's objects and on workloads alike.
#pragma once

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Whether a live object came from the release of the Flux in `namespace_name`. `root` is that
// Flux's live root Kustomization, or null. `owned` are the objects that the resource owns, as
// prune_labels.h defines them.
bool IsPartOfInstallation(const Node& live, const std::string& namespace_name, const Node& root,
                          const ObjectRefs& owned = {});

// The objects among `live` that the provider installed for the Flux in `namespace_name`: the parts
// of a release and the sync objects, if they have the provider's prune label. A Flux that is not
// self-managed owns exactly these, so it needs no list of its owned objects.
ObjectRefs FindInstalledObjects(const LiveObjects& live, const std::string& namespace_name);

// Whether a live Deployment is a controller of the Flux in its own namespace.
bool IsInstalledController(const Node& deployment);

// Whether one of Flux's own controllers adds and removes this finalizer.
bool IsFluxFinalizer(std::string_view finalizer);

// The name of the controller that reconciles a kind, or "" if the kind is not Flux's.
std::string_view ControllerOfKind(std::string_view group, std::string_view kind);

}  // namespace flux::cluster
