#pragma once

#include "internal/tf/provider.h"

namespace flux::provider {

// provider::flux::kustomize(files, dir)
tf::Function KustomizeFunction();

}  // namespace flux::provider
