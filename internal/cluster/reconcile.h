// Asking a running Flux to fetch and apply a change, and finding out within seconds whether it has.
//
// It is no error when one of these waits runs out, since the provider then does the work itself.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "internal/cluster/access.h"
#include "internal/cluster/pending_writes.h"

namespace flux::cluster {

// Whether a revision, as Flux spells it in a status, has the change.
using AcceptsRevision = std::function<Result<bool>(std::string_view revision)>;

enum class FetchOutcome : uint8_t {
  kDone,        // the source has an acceptable revision
  kFailed,      // source-controller tried, and the source has no acceptable revision
  kUnanswered,  // source-controller did not try
};

// Asks the root source to fetch once. `live_source` is the source as it was before the change.
Result<FetchOutcome> TryFetch(const Connection& cluster, const Node& live_source,
                              const AcceptsRevision& accepts);

// Waits until kustomize-controller has applied `objects`, has finished a reconcile without applying
// them, or has shown no sign of work for some seconds. Returns the objects that it has not applied.
//
// The source must already have an acceptable revision. This waits for no rollout and no health
// check. If Flux `was_triggered` by a new revision or a new spec, it gets a moment to start before
// it is asked to reconcile.
Result<std::vector<PendingObject>> LetFluxApply(const Connection& cluster, const Node& built_root,
                                                const AcceptsRevision& accepts,
                                                std::vector<PendingObject> objects,
                                                bool was_triggered);

}  // namespace flux::cluster
