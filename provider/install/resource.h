#pragma once

#include <memory>

#include "internal/tf/resource.h"
#include "provider/config/services.h"

namespace flux::provider {

// flux_install
std::unique_ptr<tf::Resource> NewInstall(Services& services);

}  // namespace flux::provider
