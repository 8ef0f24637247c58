#pragma once

#include <string>

#include "provider/services.h"

namespace flux::provider {

// Why the cluster counts as unreachable, or "" if it does not. It is unreachable if its kubeconfig
// or its entry there is gone, or if no API server answers within `patience` or a third of the time
// that `context` has left. A server that refuses the credentials has answered. The settings must be
// known.
std::string ExplainUnreachable(const Context& context, Services& services,
                               const tf::Value& own_kubernetes, Duration patience);

}  // namespace flux::provider
