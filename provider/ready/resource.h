#pragma once

#include <memory>

#include "internal/tf/resource.h"
#include "provider/config/services.h"

namespace flux::provider {

// flux_ready
std::unique_ptr<tf::Resource> NewReady(Services& services);

}  // namespace flux::provider
