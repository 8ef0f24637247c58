#pragma once

#include <memory>

#include "internal/tf/provider.h"
#include "provider/config/services.h"

namespace flux::provider {

// flux_reconcile
std::unique_ptr<tf::Action> NewReconcile(Services& services);

}  // namespace flux::provider
