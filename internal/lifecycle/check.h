// The check stage: everything that can be refused with reading alone. The decisions are in
// internal/checks; this gathers their inputs and puts them in order.
#pragma once

#include <vector>

#include "internal/cluster/installation.h"
#include "internal/forecast/change_forecast.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/admit.h"
#include "internal/lifecycle/forecast.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/setup.h"
#include "internal/lifecycle/spec.h"
#include "internal/lifecycle/stops.h"

namespace flux::lifecycle {

struct CheckedChange : AdmittedChange {
  PendingSetup setup;
  // Null if a pause leaves nothing to forecast, or if the change was not checked against the
  // cluster.
  SharedForecast forecast;
  std::vector<Node> crds_to_migrate;  // whole
  // If there are any, the change can be made only after them, and must then be checked again.
  std::vector<Stop> stops;
};

// Refuses what is wrong with the built objects, whichever cluster they are for.
Status CheckObjects(const Operation& operation, const Spec& spec, const forecast::FluxBuild& build);

Result<CheckedChange> Check(const Operation& operation, const Request& request,
                            AdmittedChange admitted, PendingSetup setup, SharedForecast forecast);

// For a change that cannot or need not be checked against the cluster: checks the commit, and then
// fails if the cluster could not be read.
Result<CheckedChange> CheckWithoutCluster(const Operation& operation, const Request& request,
                                          Reading reading, SharedChange change);

// Refuses a commit that would leak a secret, or break another cluster's sync.
Status CheckCommit(const Operation& operation, const Request& request,
                   const forecast::PlannedChange& change);

// The prune guard, and the checks that the root Kustomization could still do its work.
Status CheckEffectOnSync(const Operation& operation, const Request& request,
                         const cluster::Installation& installation,
                         const forecast::PlannedChange& change,
                         const forecast::ChangeForecast& forecast);

// Turns a refusal into a warning that the apply will be refused. Any other error stays an error.
Status RefusalAsWarning(const Operation& operation, Status verdict);

}  // namespace flux::lifecycle
