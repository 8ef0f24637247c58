// Asking a running Flux to take a change up, and finding out within seconds whether it has.
//
// None of these waits is an error when it runs out, since the provider then does the work itself.
#pragma once

#include <vector>

#include "internal/bootstrap/delta.h"

namespace flux::bootstrap {

enum class Fetch : uint8_t {
  kDone,        // the source holds the goal's revision, or a later one
  kFailed,      // source-controller tried, and the source does not
  kUnanswered,  // source-controller did not try
};

// Has the root GitRepository fetch once. `live_source` is as it was before the change.
Result<Fetch> TryFetch(const Task& task, const Goal& goal, const Node& live_source);

// Waits until kustomize-controller has applied `objects`, has finished a reconcile without doing
// so, or has shown no sign of work for some seconds. It waits for no rollout and no health check.
// The source must hold the goal's revision. If Flux `was_triggered`, by a new revision or a new
// spec, it gets a moment to start before it is asked. Returns the objects that it has not applied.
Result<std::vector<PendingObject>> LetFluxApply(const Task& task, const Goal& goal,
                                                std::vector<PendingObject> objects,
                                                bool was_triggered);

}  // namespace flux::bootstrap
