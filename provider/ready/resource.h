#pragma once

#include <memory>

#include "internal/tf/resource.h"
#include "provider/services.h"

namespace flux::provider {

// flux_ready
std::unique_ptr<tf::Resource> NewReady(Services& services);

}  // namespace flux::provider
