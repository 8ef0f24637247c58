// Gathers what checks/pauses.h needs, and asks it.
#pragma once

#include "internal/bootstrap/build.h"
#include "internal/bootstrap/installation.h"
#include "internal/checks/pauses.h"

namespace flux::bootstrap {

// `in_git` is what Flux's directory builds in `tip`. Both are null if that is not known.
Result<std::vector<checks::Pause>> FindPauses(const Task& task, const Record& record,
                                              const Installation& installation,
                                              const FluxBuild* in_git, const FileView* tip);

}  // namespace flux::bootstrap
