#pragma once

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// Whether a destroy may delete Flux's namespace: it stays while it holds anything that is not
// Flux's, Kubernetes' own or among `owned`. Warns if it stays although the user did not say so.
Result<bool> NamespaceMayGo(const Task& task, const Record& record, const ObjectRefs& owned);

}  // namespace flux::bootstrap
