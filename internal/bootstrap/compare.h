// How the cluster differs from the goal.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/goal.h"

namespace flux::bootstrap {

// Those of the built objects that exist. It asks the cluster only for those that `known` lacks.
Result<LiveObjects> ReadLiveCounterparts(const Task& task, const FluxBuild& build,
                                         LiveObjects known);

// Whether we apply `desired`, rather than leave it to kustomize-controller: that alone can decrypt
// and substitute, and its annotations may forbid a write. `live` is null if it is missing.
bool IsOursToApply(const Node& desired, const Node& live, const Node& root);

// The fields in which `live` departs from `desired`, apart from those that `root` ignores.
std::vector<std::string> DriftedFields(const Node& desired, const Node& live, const Node& root);

// One sentence for each object that is missing or changed.
std::vector<std::string> DescribeDrift(const Goal& goal, const LiveObjects& live);

}  // namespace flux::bootstrap
