#pragma once

#include <optional>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// `record`, corrected to where its files are in `tip`: a move that did not finish may have taken
// them to another path. Nothing if the branch or URL has changed, and what the new one holds at the
// recorded path is not a copy of them. That may be another cluster's Flux. The record's
// provenance must have passed through WithLastAddress(). `live_root` may be null.
Result<std::optional<Record>> LocateOwnedFiles(const Record& record, const Node& live_root,
                                               const FileView& tip);

}  // namespace flux::bootstrap
