// Telling a move from other changes. hold.h says why the two differ.
#pragma once

#include "internal/bootstrap/goal.h"
#include "internal/bootstrap/installation.h"

namespace flux::bootstrap {

// Whether the running Flux must be pointed at another URL, ref, path or Secret.
bool Repoints(const Installation& installation, const Goal& goal);
// The same, or it was on its way there when an apply was interrupted.
bool IsMove(const Installation& installation, const Goal& goal);

// Whether a running Flux's root gets other patches, variables or the like. If it synced them with
// the revision from before, it would put its old settings back, and build everything twice more.
bool ChangesHowRootBuilds(const Installation& installation, const Goal& goal);

// Refuses a move that could only stop halfway.
Status CheckMayMove(const Installation& installation, const Goal& goal);

}  // namespace flux::bootstrap
