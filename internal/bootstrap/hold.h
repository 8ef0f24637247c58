// Keeping Flux still while it is moved to another URL, ref, path or Secret.
//
// Until its source has the new revision, a running Flux would either put the old settings back, or
// build the new path at a revision that lacks Flux there, and prune itself. So the root is
// suspended for that time, under a field manager of its own: releasing the hold then undoes nobody
// else's suspension, and a hold that an interrupted apply left behind can be recognised.
#pragma once

#include "internal/bootstrap/cluster.h"

namespace flux::bootstrap {

bool IsHeld(const Node& root);

// Suspends the root, and waits for a reconcile that is still writing to finish.
Status Hold(const Task& task, const Installation& installation);
Status Release(const Task& task, const std::string& namespace_name);

}  // namespace flux::bootstrap
