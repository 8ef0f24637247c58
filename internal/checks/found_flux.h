// From an installation to the values that identity.h decides on.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "internal/checks/identity.h"
#include "internal/cluster/installation.h"
#include "internal/document/node.h"

namespace flux::checks {

// Where a root source and a root Kustomization sync from. Either may be null.
SyncLocation LocationOf(const document::Node& source, const document::Node& root);

// `address` is the API server's, and `now` is in seconds since the epoch. For a resource that
// `is_new`, any Flux CRD that Helm or Flux Operator manages counts, whichever namespace it came
// from.
FoundFlux DescribeFoundFlux(const cluster::Installation& installation,
                            const std::string& namespace_name, const std::string& address,
                            int64_t now, bool is_new);

// When Terraform replaces a tainted resource, it withholds the private state from the destroy, and
// only the refresh before it could tell whose Flux this is. So the refresh ends its entry in
// `drift` with a fixed code, which is a stored format, and the destroy reads that code back.
std::string DriftEntryFor(Ownership ownership, const FoundFlux& found);
std::optional<Ownership> OwnershipInDrift(std::span<const std::string> drift);

}  // namespace flux::checks
