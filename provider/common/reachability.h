// Whether a resource's cluster is gone, for `allow_unreachable_destroy`.
#pragma once

#include <string>
#include <string_view>

#include "provider/config/services.h"

namespace flux::provider {

inline constexpr const char* kClusterIsUnreachable = "The cluster is unreachable";

// Why the cluster counts as unreachable, or "" if it does not. It is unreachable if its kubeconfig
// or its entry there is gone, or if no API server answers within `timeout` or a third of the time
// that `context` has left. A server that rejects the credentials is reachable. The connection
// settings must be known.
std::string ExplainUnreachable(const Context& context, Services& services,
                               const tf::Value& resource_kubernetes, Duration timeout);

// ExplainUnreachable() for a resource that sets `allow_unreachable_destroy`. For any other, and
// while the connection settings are unknown, it returns "" and contacts nothing. `timeout_name` is
// the attribute of `timeouts` that applies.
std::string ExplainUnreachableIfAllowed(const Context& context, Services& services,
                                        const tf::Value& resource, std::string_view timeout_name);

}  // namespace flux::provider
