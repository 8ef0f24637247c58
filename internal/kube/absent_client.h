#pragma once

#include <memory>

#include "internal/kube/client.h"

namespace flux::kube {

// A client of a cluster that no longer exists. Every call fails at once with kNotFound, so code
// that tolerates missing objects can run with no cluster.
std::shared_ptr<Client> NewAbsentClient();

}  // namespace flux::kube
