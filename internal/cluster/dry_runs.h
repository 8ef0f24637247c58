// Asking the API server what writing Flux's objects would do, without writing them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/comparison.h"
#include "internal/cluster/pending_writes.h"

namespace flux::cluster {

// Calls Compare() for each pair, and warns of fields that Kubernetes does not know. The results are
// in the order of `objects`, and that of a missing object is empty.
Result<std::vector<Comparison>> CompareAll(const Connection& cluster,
                                           std::span<const Counterparts> objects, const Node& root);

// Does nothing if `fields` is empty.
void WarnOfUnknownFields(const Connection& cluster, const ObjectRef& ref,
                         const std::vector<std::string>& fields);

// The error with which the API server would reject `built` even as a new object, if any.
Result<std::optional<Error>> DryRunAsNewObject(const Connection& cluster, Node built);

// Refuses any of `objects` that the API server finds invalid, and warns of unknown fields. A dry
// run that the user may not make, or that admission refuses, proves nothing and is no error.
Status CheckAreValid(const Connection& cluster, std::span<const Node> objects);

// Refuses unless the cluster serves every kind among `writes`, and the user may make those writes,
// migrate the objects of `crds_to_migrate`, and patch the `patched` objects.
Status CheckMayWrite(const Connection& cluster, std::span<const ObjectRef> patched,
                     const PendingWrites& writes, std::span<const Node> crds_to_migrate);

}  // namespace flux::cluster
