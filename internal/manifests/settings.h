// `multitenant`, `shards` and `controllers`. For this module only.
#pragma once

#include <vector>

#include "internal/base/result.h"
#include "internal/manifests/options.h"

namespace flux::manifests {

// Checks the settings, given the components that are being installed.
Status ValidateSettings(const ComponentsOptions& options, const StringSet& components);

// Applies the settings to the objects of one or more whole components, and appends their shards.
void ApplySettings(const ComponentsOptions& options, std::vector<document::Node>& objects);

}  // namespace flux::manifests
