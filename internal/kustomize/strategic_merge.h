#pragma once

#include "internal/base/result.h"
#include "internal/kustomize/resource.h"

namespace flux::kustomize {

// Merges `patch` into the object as kustomize does, which is not quite as Kubernetes does. The
// object becomes null if the patch deletes it. Errors start with the path to the field.
Status StrategicMerge(Resource& resource, Node patch);

}  // namespace flux::kustomize
