// The apply stage: getting the desired state into the cluster, with one writer at a time.
//
// A healthy Flux applies its own manifests, so an update asks the source to fetch, and then waits.
// The provider writes only what Flux will not: a first install, Secrets, a source that moves, the
// settings and variables that the root Kustomization builds with, and whatever a stopped or failing
// Flux leaves undone.
//
// If Flux is not self-managed, the provider writes everything.
//
// While the source has an earlier revision, Flux would undo such a write. During that time the
// provider suspends the root Kustomization, and writes only what the source needs in order to
// fetch.
#pragma once

#include "internal/cluster/installation.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// What the apply stage leaves for the wait.
struct AppliedChange {
  cluster::Installation installation;  // as it was before the stage
  bool keeps_found_login = false;
  // The source is suspended at an earlier revision, or cannot fetch and is not waited for. Flux
  // will apply the change once the source has fetched it.
  bool is_deferred = false;
  // The source has fetched since it, its Secret or its controller last changed.
  bool source_is_current = false;
  // The root's status may have been written by a controller that has since been replaced, or from
  // an artifact that has since changed.
  bool root_is_outdated = false;
  // The root had not applied the delivered revision before.
  bool revision_is_new = false;
};

// A suspended root is written and resumed only once the source has the delivered revision. After a
// failure it is resumed too, unless the change is a move.
Result<AppliedChange> Apply(const Operation& operation, const Request& request,
                            const DeliveredChange& delivered, ClusterWork work);

// Reads the cluster again, and finds what is left to do. `was_move` is the `is_move` of the work
// that this replaces.
Result<ClusterWork> FindWorkAgain(const Operation& operation, const Request& request,
                                  const CheckedChange& checked, bool was_move);

}  // namespace flux::lifecycle
