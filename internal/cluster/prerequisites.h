// Creating the objects that must exist before Flux's controllers can start.
#pragma once

#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// Objects that are created together, and must all be ready before the next stage begins.
struct PrerequisiteStage {
  std::vector<Node> absent;
  std::vector<ObjectRef> awaited;
};

// Whether the provider created a live object as a prerequisite, and no Kustomization has applied it
// since.
bool WasCreatedAsPrerequisite(const Node& live);

// Creates the absent objects of a stage, and waits until the awaited ones are ready. A kind that
// the cluster does not serve yet is waited for, since an operator may still be installing its CRD.
Status ApplyPrerequisites(const Connection& cluster, const PrerequisiteStage& stage);

}  // namespace flux::cluster
