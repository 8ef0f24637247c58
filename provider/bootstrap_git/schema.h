#pragma once

#include "internal/tf/diagnostics.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// Its version stays 0, as the Go provider's is, so that state can move either way. An attribute
// that the Go provider lacks is therefore null when unset: it gets a Fallback(), never a Default().
tf::Schema BootstrapGitSchema();

void ValidateBootstrapGit(const tf::Value& config, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
