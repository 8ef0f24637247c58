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
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct CheckedChange : AdmittedChange {
  // Null if the change keeps a pause, or if it was not checked against the cluster.
  SharedForecast forecast;
  std::vector<Node> crds_to_migrate;  // whole
};

Result<CheckedChange> Check(const Operation& operation, const Request& request,
                            AdmittedChange admitted, SharedForecast forecast);

// For a change that cannot or need not be checked against the cluster: checks the commit, and then
// fails if the cluster could not be read.
Result<CheckedChange> CheckWithoutCluster(const Operation& operation, const Request& request,
                                          Reading reading, SharedChange change);

// Refuses a commit that would leak a secret, or break another cluster's sync.
Status CheckCommit(const Operation& operation, const Request& request,
                   const forecast::PlannedChange& change);

// The prune guard, and the checks that the root Kustomization could still sync Flux.
Status CheckEffectOnSync(const Operation& operation, const Request& request,
                         const cluster::Installation& installation,
                         const forecast::PlannedChange& change,
                         const forecast::ChangeForecast& forecast);

// Turns a refusal into a warning that the apply will be refused. Any other error stays an error.
Status RefusalAsWarning(const Operation& operation, Status verdict);

}  // namespace flux::lifecycle
