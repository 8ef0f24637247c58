// Refusals and warnings about the `sync` of a Flux that is not self-managed.
#pragma once

#include "internal/base/result.h"
#include "internal/base/warning.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/change_forecast.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/former_objects.h"

namespace flux::checks {

// Refuses a Secret that source-controller would ignore. `secret` is the one that the secretRef of
// `source` names, or null.
Status CheckSourceSecret(const document::Node& source, const document::Node& secret);

// Decides on a root source that this machine could not read. Flux may be able to read it, so that
// is usually a warning. It is refused if Flux would begin to follow a corrupt artifact, or if a
// running Flux would move to a ref that does not exist.
Result<Warnings> CheckSourceIsUsable(const forecast::DesiredState& desired,
                                     const cluster::Installation& installation);

// Warns if the root's path is missing from the source, or does not build. `after` is the forecast
// for the change.
Warnings WarnOfUnbuildablePath(const forecast::DesiredState& desired,
                               const forecast::Forecast& after);

// Refuses a change after which a Kustomization would apply Flux's controllers or its sync objects,
// since the provider and Flux would undo each other's writes. Where a forecast is unknown and its
// input is unchanged, the inventory among the live `kustomizations` stands in.
Status CheckOnlyProviderManagesFlux(const forecast::FluxBuild& build,
                                    const forecast::ForecastPair& sync,
                                    const cluster::LiveObjects& kustomizations);

// Says what stays in the cluster when `sync` is removed, or changes its kind of source.
Warnings WarnOfFormerSync(const forecast::FormerObjects& former,
                          const cluster::Installation& installation);

}  // namespace flux::checks
