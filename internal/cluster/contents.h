// What else goes when a Namespace or a CRD is deleted.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// The metadata of the objects in a namespace, of every kind, apart from those that are going
// already, that belong to another object, or that Kubernetes makes by itself. kForbidden if the
// user may not list some kind.
Result<std::vector<Node>> ListContents(const Connection& cluster,
                                       const std::string& namespace_name);

// The same for a Namespace, the objects of a CRD, and nothing for any other kind.
Result<std::vector<Node>> ListDependants(const Connection& cluster, const ObjectRef& ref);

}  // namespace flux::cluster
