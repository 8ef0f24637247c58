// Which Secrets are the resource's own to delete.
#pragma once

#include <vector>

#include "internal/bootstrap/build.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// The Secrets that a destroy deletes: the source's, and every image pull Secret that the provider
// wrote. One that a Kustomization applies is left to Flux. `owned` are the marked objects.
Result<std::vector<ObjectRef>> FindOwnSecrets(const Task& task, const Record& record,
                                              const ObjectRefs& owned);

// After `image_pull_secret` has changed or gone, deletes the Secret that the provider wrote under
// the former name, unless `build` or one of Flux's sources still uses it.
Status RemoveFormerPullSecret(const Task& task, const Spec& former, const Spec& spec,
                              const FluxBuild& build);

}  // namespace flux::bootstrap
