// A Git credential that was in the cluster before we came, such as a read-only deploy key.
#pragma once

#include "internal/bootstrap/repository.h"

namespace flux::bootstrap {

// Whether two Secrets would log in as the same user. Host keys and authorities do not count.
bool HoldSameLogin(const Node& secret, const Node& other);

// Whether the live `secret` holds a login with which Flux can fetch `source`. It is tried from this
// machine; where that proves nothing, the status of `live_source`, which may be null, decides.
Result<bool> HoldsWorkingLogin(const Task& task, const Node& secret, const Node& source,
                               const Node& live_source);

}  // namespace flux::bootstrap
