// Checks that source-controller has what `sync.provider` needs in order to log in. Whether the
// release has that provider for the kind of source is a matter of its schema; see build.h.
#pragma once

#include <string_view>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/forecast/flux_build.h"

namespace flux::checks {

// What a cloud can also grant outside the manifests, as with EKS Pod Identity, is only a warning.
Result<Warnings> CheckCloudIdentity(const forecast::FluxBuild& build, std::string_view provider);

}  // namespace flux::checks
