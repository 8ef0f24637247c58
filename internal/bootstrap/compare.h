// How the cluster differs from the goal.
#pragma once

#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/goal.h"
#include "internal/cluster/comparison.h"

namespace flux::bootstrap {

// Those of the built objects that exist. It asks the cluster only for those that `known` lacks.
Result<LiveObjects> ReadLiveCounterparts(const Task& task, const FluxBuild& build,
                                         LiveObjects known);

// Whether we may apply `desired` where Flux does not. Only kustomize-controller can decrypt
// and substitute, and its annotations may forbid a write. `live` is null if it is missing.
bool IsOursToApply(const Node& desired, const Node& live, const Node& root);

// Does nothing if there are no `fields`.
void WarnOfUnknownFields(const Task& task, const ObjectRef& ref,
                         const std::vector<std::string>& fields);

struct Counterparts {
  const Node* built;
  const Node* live;  // points at a null node if the object is missing
  cluster::DryRun dry_run = cluster::DryRun::kIfItLooksDifferent;
};

// cluster::Compare() for each, in order, with its warnings. That of a missing object is empty.
Result<std::vector<cluster::Comparison>> CompareAll(const Task& task,
                                                    std::span<const Counterparts> objects,
                                                    const Node& root);

// One sentence for each object that is missing, or that an apply would change.
Result<std::vector<std::string>> DescribeDrift(const Task& task, const Goal& goal,
                                               const LiveObjects& live);

}  // namespace flux::bootstrap
