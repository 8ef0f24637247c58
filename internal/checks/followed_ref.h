// Refusals and warnings about the ref that the root source follows.
#pragma once

#include <string>

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/document/node.h"
#include "internal/forecast/desired_state.h"
#include "internal/source/revision.h"

namespace flux::checks {

// Refuses a sparse checkout of a directory that the ref lacks, since source-controller then fails
// the whole fetch.
Status CheckSparseCheckout(const document::Node& source, const source::Followed& followed);

// Warns if the ref does not have the Flux files that the provider keeps in `directory` on `branch`.
Warnings WarnOfOtherFluxFiles(const forecast::DesiredState& desired, const std::string& directory,
                              const std::string& branch);

}  // namespace flux::checks
