// Finding out whether someone has paused Flux. checks/pauses.h says what a pause is.
#pragma once

#include <vector>

#include "internal/base/file_view.h"
#include "internal/checks/pauses.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/flux_build.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/manifests/files_spec.h"

namespace flux::lifecycle {

// `in_git` is what Flux's directory builds in `tip`, or null if that is not known.
Result<std::vector<checks::Pause>> FindPausesOf(const Operation& operation, const PriorState& prior,
                                                const cluster::Installation& installation,
                                                const forecast::FluxBuild* in_git,
                                                const FileView* tip);

// Whether Flux's files in `tip` are still as a failed update of this resource left them. Such a
// commit is reverted even during a pause.
Result<bool> HasFailedUpdate(const FileView& tip, const manifests::FilesSpec& spec,
                             const cluster::Installation& installation);

}  // namespace flux::lifecycle
