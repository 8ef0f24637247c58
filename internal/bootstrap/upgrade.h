// Changing the version of an installed Flux.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/proposal.h"
#include "internal/release/version.h"

namespace flux::bootstrap {

// The release that built or live controllers belong to, if they say.
std::optional<release::Version> FluxVersionOf(std::span<const Node> objects);

// Refuses a downgrade that was not asked for, and a jump that stored objects cannot make. Returns
// the live CRDs, whole, that must be migrated first.
Result<std::vector<Node>> CheckUpgrade(const Task& task, const Spec& spec,
                                       const Installation& installation, const Goal& goal);

// Stores every object of the CRD at its storage version, and makes that the only version that its
// managed fields and the CRD's status mention. No object's content changes.
Status Migrate(const Task& task, const Node& crd);

}  // namespace flux::bootstrap
