// Telling a move from other changes. hold.h says why the two differ.
#pragma once

#include "internal/bootstrap/goal.h"
#include "internal/bootstrap/installation.h"

namespace flux::bootstrap {

// Whether the running Flux must be pointed at another URL, ref, path or Secret.
bool Repoints(const Installation& installation, const Goal& goal);
// The same, or it was on its way there when an apply was interrupted.
bool IsMove(const Installation& installation, const Goal& goal);

// Whether the root Kustomization `next` has other patches, variables or the like than `live`.
bool BuildsDifferently(const Node& live, const Node& next);

// The same, for a Flux that is syncing. If it applied the new revision with its old settings, it
// would take the cluster through a state that is neither the old one nor the new one.
bool ChangesHowRootBuilds(const Installation& installation, const Goal& goal);

// Refuses a move that could only stop halfway.
Status CheckMayMove(const Installation& installation, const Goal& goal);

}  // namespace flux::bootstrap
