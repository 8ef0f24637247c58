// Getting a goal into the cluster, with one writer at a time.
//
// A healthy Flux applies its own manifests, so an update has the source fetch and then waits. The
// provider writes only what Flux will not: a first install, Secrets, a source that is repointed,
// the settings and variables that the root builds with, and whatever a stopped or failing Flux
// leaves. While the source holds an earlier revision, from which Flux would undo such a write, it
// writes only what the source needs in order to fetch, and holds the root meanwhile.
#pragma once

#include "internal/bootstrap/delta.h"

namespace flux::bootstrap {

// What an install leaves for the wait that follows.
struct Installed {
  // The source is suspended at an earlier revision, or cannot fetch and is not waited for. Flux
  // will apply the change once it has fetched.
  bool is_deferred = false;
  // The source has fetched since it, its Secret or its controller last changed.
  bool source_is_current = false;
  // The root's status may have been written by a controller that has since been replaced, or from
  // an artifact that has since changed.
  bool root_is_outdated = false;
  // The root had not applied the goal's revision before.
  bool revision_is_new = false;
};

// The commit must have been pushed, and `delta`'s fields handed over. A root that is held is
// written and released only once the source has the goal's revision. Unless it `is_move`, a hold is
// also released after a failure.
Result<Installed> Install(const Task& task, WaitFor wait_for, const Installation& installation,
                          const Goal& goal, Delta delta, bool is_move);

}  // namespace flux::bootstrap
