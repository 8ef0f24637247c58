#pragma once

#include "internal/kube/object.h"

namespace flux::kube {

// `object` in the form that server-side apply handles well, which means the same:
// - ports name their protocol, which is part of their key in a list;
// - a Secret's stringData is moved to data, where keys that are later left out get removed;
// - what only a server writes (status, uid, resourceVersion, managedFields) is gone.
Node NormalizeForApply(Node object);

}  // namespace flux::kube
