#pragma once

#include <memory>

#include "internal/tf/provider.h"
#include "provider/config/services.h"

namespace flux::provider {

// flux_manifests
std::unique_ptr<tf::DataSource> NewManifestsDataSource(Services& services);

}  // namespace flux::provider
