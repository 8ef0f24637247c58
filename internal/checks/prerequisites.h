// Refusals of a prerequisite that could never be created.
#pragma once

#include <optional>

#include "internal/base/result.h"
#include "internal/kube/object.h"
#include "internal/kube/resource.h"

namespace flux::checks {

// Whether an object starts pods, one of which may be an operator that installs CRDs.
bool RunsPods(const document::Node& object);

// `resource` is how the cluster, or a CRD among the prerequisites, serves the object's kind. It may
// be absent if the object `may_have_operator`: this stream or an earlier one runs pods.
Status CheckPrerequisite(const kube::ObjectRef& ref, const std::optional<kube::Resource>& resource,
                         bool may_have_operator);

}  // namespace flux::checks
