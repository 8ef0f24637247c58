// Asks the cluster which of the possible losses are real, and what else would go with them.
#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/checks/pruning.h"

namespace flux::bootstrap {

// What the configuration takes out of Flux's directory.
struct Removals {
  ObjectRefs dropped;  // the provider deletes these
  ObjectRefs asked;    // the root prunes these
  ObjectRef root;
  // If not, this configuration never had them, and only Flux's own parts go without saying.
  bool was_ours = true;
};

// Leaves in `risks` the losses that are real, and adds what deleted Kustomizations hold, and what
// is in the Namespaces and CRDs among `removals`. Once some are confirmed the rest are taken on
// trust, so that a refusal costs few requests. `kustomizations` are the live ones.
Status ConfirmLosses(const Task& task, const LiveObjects& kustomizations, const Removals& removals,
                     checks::Risks& risks);

}  // namespace flux::bootstrap
