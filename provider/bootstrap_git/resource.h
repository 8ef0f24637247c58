#pragma once

#include <memory>

#include "internal/tf/resource.h"
#include "provider/config/services.h"

namespace flux::provider {

// flux_bootstrap_git
std::unique_ptr<tf::Resource> NewBootstrapGit(Services& services);

}  // namespace flux::provider
