// Recognises deletions that waiting will not finish, because something other than Flux blocks them.
#pragma once

#include <string>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Most deletions finish within this time, so looking into them any sooner would waste requests.
inline constexpr Duration kUsualDeletionTime = std::chrono::seconds(2);

// Whether a Pod was deleted and its node is not going to confirm that it has stopped: the node is
// not ready, or the Pod's grace period is long over. Its containers may still be running.
Result<bool> IsStuckTerminating(const Connection& cluster, const Node& pod);

// Returns why the deletion of `object` is stuck, or "" if it may still finish. A Namespace must be
// passed with its status, not as metadata only. `waited` is the time since it was deleted.
Result<std::string> ExplainStuckDeletion(const Connection& cluster, const Node& object,
                                         Duration waited);

// Returns the name of an unavailable APIService, or "" if there is none or they cannot be listed.
// Kubernetes cannot finish deleting any namespace while an APIService is unavailable.
std::string FindUnavailableApi(const Connection& cluster);

}  // namespace flux::cluster
