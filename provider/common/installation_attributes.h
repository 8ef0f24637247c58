// The attributes of a resource that installs Flux, other than those about files or Git: the
// cluster, the registry login, waiting, pruning, destroying, and what the resource reports.
#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/tf/diagnostics.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

AttributeTable InstallationAttributes(lifecycle::Spec& spec);

// Refuses a registry login that has no `image_pull_secret` to be written to.
void ValidateInstallation(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
