#pragma once

#include "internal/kube/object.h"

namespace flux::kube {

// Whether Go's Kubernetes client has a type for the object's kind.
bool HasBuiltinType(const ObjectRef& ref);

}  // namespace flux::kube
