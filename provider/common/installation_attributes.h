// The attributes of a resource that installs Flux, other than those about files or Git: the
// cluster, the setup, the registry login, waiting, pruning, destroying, and what the resource
// reports.
#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/tf/diagnostics.h"
#include "provider/common/attribute_table.h"

namespace flux::provider {

AttributeTable InstallationAttributes(lifecycle::Spec& spec);

// The schema of a resource that installs Flux, whose `namespace` identifies it.
tf::Attributes InstallingSchemaAttributes(AttributeTable (*make_table)(lifecycle::Spec&));

// Refuses a registry login that has no `image_pull_secret` to be written to, and a setup that is
// not valid.
void ValidateInstallation(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
