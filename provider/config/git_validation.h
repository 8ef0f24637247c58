#pragma once

#include "internal/tf/diagnostics.h"
#include "internal/tf/value.h"

namespace flux::provider {

// Checks the rules that involve several attributes of the provider's `git` object, as far as their
// values are known.
void ValidateGit(const tf::Value& git, tf::Diagnostics& diagnostics);

}  // namespace flux::provider
