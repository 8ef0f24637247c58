// Mistakes that show in the built objects alone.
#pragma once

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/forecast/flux_build.h"

namespace flux::checks {

// Refuses a build that contradicts its release's schemas or feature gates, or that gives a
// controller resources which the API server would reject. The warnings count even if the build is
// refused.
Status CheckBuild(const forecast::FluxBuild& build, WarningLog& warnings);

}  // namespace flux::checks
