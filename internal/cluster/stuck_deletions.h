// Recognising deletions that no wait will finish, because they depend on something besides Flux.
#pragma once

#include <string>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Most deletions finish within this time, so looking into them any sooner would waste requests.
inline constexpr Duration kUsualDeletionTime = std::chrono::seconds(2);

// Whether a Pod was deleted and its node is not going to confirm that it has stopped: the node is
// not ready, or the Pod's grace period is long over. Its containers may still be running.
Result<bool> IsStranded(const Connection& cluster, const Node& pod);

// Why a terminating object is not worth waiting for any longer, or "" if it is. A Namespace must be
// given whole. `waited` is the time since it was deleted.
Result<std::string> ExplainStuckDeletion(const Connection& cluster, const Node& object,
                                         Duration waited);

// The name of an APIService that is down, or "" if none is or they cannot be listed. Kubernetes
// finishes deleting no namespace while there is one.
std::string FindUnavailableApi(const Connection& cluster);

}  // namespace flux::cluster
