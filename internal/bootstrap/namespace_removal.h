// The last step of a destroy.
#pragma once

#include "internal/bootstrap/part_removal.h"

namespace flux::bootstrap {

// Whether a destroy may delete Flux's namespace: it stays while it holds anything that is not
// Flux's, Kubernetes' own or the resource's. Warns if it stays although the user did not say so.
Result<bool> NamespaceMayGo(const Task& task, const Record& record, const OwnFlux& flux);

// Deletes the namespace if it may go, and returns whether it did. Only warns if Kubernetes cannot
// finish the deletion. Where that is foreseen and the resource `is_replaced`, the namespace stays,
// since no Flux can be installed in one that is terminating.
Result<bool> RemoveNamespace(const Task& task, const Record& record, const OwnFlux& flux,
                             bool has_stranded_pods, bool is_replaced);

}  // namespace flux::bootstrap
