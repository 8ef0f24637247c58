#pragma once

#include <optional>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// `record`, corrected to where its files are in `tip`: a move that did not finish may have taken
// them to another path. Nothing if the branch or URL has changed, and what the new one holds at the
// recorded path is not a copy of them. That may be another cluster's Flux, which would prune itself
// if we removed it.
Result<std::optional<Record>> LocateOwnedFiles(const Task& task, const Record& record,
                                               const FileView& tip);

}  // namespace flux::bootstrap
