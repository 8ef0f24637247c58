// Reading whether a Flux object is suspended, and who suspended it.
#pragma once

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Whether a built or live object is suspended, or is a Deployment that is scaled to zero.
bool IsStopped(const Node& object);

// Whether a live object was stopped by someone other than Flux and the provider.
bool WasStoppedByHand(const Node& live);

}  // namespace flux::cluster
