#pragma once

#include <memory>

#include "internal/tf/provider.h"

namespace flux::provider {

std::unique_ptr<tf::Provider> NewProvider();

}  // namespace flux::provider
