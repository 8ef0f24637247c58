// Refusals of a change after which the root Kustomization could not sync Flux itself.
#pragma once

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/change_forecast.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/planned_change.h"

namespace flux::checks {

// Refuses a move that could only stop halfway, because the provider may not write a sync object or
// the source is suspended.
Status CheckMayMove(const cluster::Installation& installation, const forecast::FluxBuild& build);

// Refuses a commit that breaks the build of the root's path. If the path fails to build for another
// reason, that is a warning. `after` is the forecast for the change.
Result<Warnings> CheckPathStillBuilds(const forecast::BuildContext& building,
                                      const forecast::PlannedChange& change,
                                      const cluster::Installation& installation,
                                      const forecast::Forecast& after);

// Refuses a move after which the root's path no longer includes Flux's own directory. Nothing would
// be pruned, but no later change to Flux's files would reach the cluster through Git.
Status CheckStillManagesItself(const forecast::DesiredState& desired,
                               const cluster::Installation& installation,
                               const forecast::ForecastPair& sync);

}  // namespace flux::checks
