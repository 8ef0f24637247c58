// Telling a move from other changes. A move points a running Flux at another URL, ref, path or
// Secret. cluster/suspension.h says why the provider suspends the root Kustomization for it.
#pragma once

#include "internal/cluster/installation.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/planned_change.h"

namespace flux::forecast {

// Whether the live root source, which may be null, must get another URL, ref or Secret.
bool SourceMoves(const Node& live_source, const FluxBuild& build);

// Whether the live root Kustomization must get another path or sourceRef.
bool RootMoves(const Node& live_root, const FluxBuild& build);

// Whether the installation has a root Kustomization and keeps one, and either sync object moves.
bool Repoints(const cluster::Installation& installation, const FluxBuild& build);

// Whether Repoints(), or an interrupted apply has left a move unfinished, or the provider takes
// Flux's objects over from a root Kustomization that still applies them.
bool IsMove(const cluster::Installation& installation, const FluxBuild& build);

// Whether IsMove(), or the commit takes Flux's files to another path, even one that the root's path
// already covers.
bool MovesFlux(const cluster::Installation& installation, const PlannedChange& change);

// Whether the root Kustomization `next` has other patches, variables or the like than `live`.
bool BuildsDifferently(const Node& live, const Node& next);

// Whether the root Kustomization must be suspended before the commit is delivered. Besides a move,
// that is so if a syncing Flux gets new build settings. With the new revision and its old settings,
// it would take the cluster through a state that is neither the old nor the new one.
bool NeedsSuspension(const cluster::Installation& installation, const PlannedChange& change);

}  // namespace flux::forecast
