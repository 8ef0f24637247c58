// Lists the objects that Kubernetes deletes along with a Namespace or a CRD.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Returns the metadata of the objects of every kind in a namespace, except objects that are
// terminating, that have an owner reference, or that the platform creates by itself. Fails with
// kForbidden if the user may not list some kind.
Result<std::vector<Node>> ListContents(const Connection& cluster,
                                       const std::string& namespace_name);

// Returns the objects of Flux's own kinds in a namespace, whole, as far as the user may list them.
Result<std::vector<Node>> ListFluxObjects(const Connection& cluster,
                                          const std::string& namespace_name);

// Returns ListContents() if `ref` is a Namespace, the custom resources if it is a CRD, and nothing
// for any other kind.
Result<std::vector<Node>> ListDeletedWith(const Connection& cluster, const ObjectRef& ref);

}  // namespace flux::cluster
