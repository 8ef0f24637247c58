// Reads a cluster's ID, and writes the claim on its Flux. claim.h says what a claim is.
#pragma once

#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"

namespace flux::cluster {

// Returns the UID of the kube-system Namespace, which lasts as long as the cluster does, or "" if
// the user may not read it.
Result<std::string> ReadClusterId(const Connection& cluster);

// Atomically replaces the claim `seen` with `wanted`, and creates the Namespace if it is missing.
// Fails with kConflict if the claim is no longer `seen`. `live_namespace` is the Namespace as it
// was last read, or null.
Status SwapClaim(const Connection& cluster, const std::string& namespace_name, Node live_namespace,
                 const Claim& seen, const Claim& wanted);

// Replaces the claim with `wanted` if it still belongs to `owner`, and otherwise does nothing.
Status ReplaceOwnClaim(const Connection& cluster, const std::string& namespace_name,
                       const std::string& owner, const Claim& wanted);

}  // namespace flux::cluster
