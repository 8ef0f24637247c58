// Which cluster answers, and who has claimed the Flux in it.
#pragma once

#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"

namespace flux::cluster {

// The UID of kube-system, which lasts as long as the cluster does. Empty if the user may not read
// that Namespace.
Result<std::string> ReadClusterId(const Connection& cluster);

// Puts `wanted` in place of `seen` in one atomic step, and creates the Namespace if need be.
// kConflict if the claim is by now another than `seen`. `live_namespace` is the Namespace as it was
// last read, or null.
Status SwapClaim(const Connection& cluster, const std::string& namespace_name, Node live_namespace,
                 const Claim& seen, const Claim& wanted);

// Puts `wanted` in place of the claim that `owner` holds, if it still holds one.
Status ReplaceOwnClaim(const Connection& cluster, const std::string& namespace_name,
                       const std::string& owner, const Claim& wanted);

}  // namespace flux::cluster
