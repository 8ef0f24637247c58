// Tells from an object's text whether it reads a Secret or a ConfigMap.
#pragma once

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Whether `object` names the Secret or ConfigMap `needed` of its own namespace, in a reference that
// is not marked optional. Flux and Kubernetes have no list of such fields, but each one either
// gives the kind beside the name, or has the kind in its own name, as `secretRef` does.
bool Needs(const Node& object, const ObjectRef& needed);

}  // namespace flux::cluster
