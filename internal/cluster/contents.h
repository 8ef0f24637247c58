// Lists the objects that Kubernetes deletes along with a Namespace or a CRD.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Returns a StubOf() each object of every kind in a namespace, except objects that are
// terminating, that have an owner reference, or that the platform creates by itself. Fails with
// kForbidden if the user may not list some kind.
Result<std::vector<Node>> ListContents(const Connection& cluster,
                                       const std::string& namespace_name);

// Returns at most `most` of ListContents(), and stops reading a kind once it has that many. It
// leaves out Flux's own kinds, and the objects for whose metadata `is_own` is true. `is_own` may
// run on several threads at once.
Result<std::vector<Node>> SampleForeignContents(const Connection& cluster,
                                                const std::string& namespace_name,
                                                const std::function<bool(const Node&)>& is_own,
                                                size_t most);

// Returns the objects of Flux's own kinds in a namespace, whole, as far as the user may list them.
Result<std::vector<Node>> ListFluxObjects(const Connection& cluster,
                                          const std::string& namespace_name);

// Returns ListContents() if `ref` is a Namespace, the custom resources if it is a CRD, and nothing
// for any other kind.
Result<std::vector<Node>> ListDeletedWith(const Connection& cluster, const ObjectRef& ref);

}  // namespace flux::cluster
