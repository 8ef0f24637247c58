// For a resource whose files Git owns: which settings those files have.
#pragma once

#include <optional>
#include <string>

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/files_spec.h"

namespace flux::lifecycle {

// The request's settings, with each one that Flux's files show replaced by its value there. Gives
// nothing if there are no such files. Reads them at `commit`, or at the branch's tip if it is
// empty.
Result<std::optional<manifests::FilesSpec>> ReadSettingsInGit(const Operation& operation,
                                                              const Request& request,
                                                              const std::string& commit);

}  // namespace flux::lifecycle
