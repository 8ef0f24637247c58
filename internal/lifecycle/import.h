// The import: recovering a resource's state from a Flux that is already installed.
#pragma once

#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Downloads no release, and needs no healthy Flux. The settings come from the files in Git, which
// no patch has touched, and from the live objects only where Git lacks a file.
Result<PriorState> Import(const Operation& operation, const std::string& namespace_name);

// For a Flux that is not to be self-managed. All its settings come from the live objects, and it
// needs no sync objects.
Result<PriorState> ImportWithoutGit(const Operation& operation, const std::string& namespace_name);

}  // namespace flux::lifecycle
