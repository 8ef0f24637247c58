// Reading and writing the objects that supplied.h describes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/supplied.h"

namespace flux::cluster {

// The live versions of those `wanted` objects that exist, whoever made them. This never lists the
// Secrets or ConfigMaps of others.
Result<LiveObjects> ReadSupplied(const Connection& cluster, std::span<const SuppliedObject> wanted);

// Creates any namespace that is missing, and never deletes one.
Status ApplySupplied(const Connection& cluster, std::span<const SuppliedChange> changes);

// Those of `objects` that the provider may delete: they are still labelled as supplied to the Flux
// in `namespace_name`, and no Kustomization has taken them over.
Result<std::vector<ObjectRef>> FindSuppliedToDelete(const Connection& cluster,
                                                    const std::string& namespace_name,
                                                    std::span<const SuppliedObject> objects);

}  // namespace flux::cluster
