// What Flux would delete because of a change: the forecasts before and after it, compared with the
// inventory of every Kustomization in the cluster.
#pragma once

#include <string>
#include <vector>

#include "internal/base/warning.h"
#include "internal/forecast/transient_losses.h"

namespace flux::checks {

struct Transition {
  const cluster::LiveObjects& live;  // the Kustomizations
  const forecast::Forecast& before;  // what Flux would come to if nothing were changed
  const forecast::Forecast& after;
  forecast::TransientLosses transient_losses;

  kube::ObjectRef root;
  // An unfinished move has suspended the root, so it prunes nothing unless we resume it.
  bool root_is_held = false;
  // Objects of the root that are no concern here: the resource's own, and those that the
  // configuration asks to remove.
  cluster::ObjectRefs exempt;
};

struct Loss {
  kube::ObjectRef object;
  // The Kustomization that would prune it. It has no name if the object goes some other way.
  kube::ObjectRef pruned_by;
  // What would happen and why, as the heading of a list of objects.
  std::string cause;
};

struct Risks {
  std::vector<Loss> losses;
  // For each Kustomization whose input changes and whose forecast is unknown, its name and why.
  std::vector<std::string> unknowns;
};

// The losses are candidates: see WouldBeDeleted(). What would leave anyway, because of an earlier
// commit, is not among them.
Risks FindRisks(const Transition& transition);

// The same for a cluster that cannot be seen, and is taken to hold what `before` says. It does not
// prune what is `marked`.
Risks FindRisksToFollowers(const forecast::Forecast& before, const forecast::Forecast& after,
                           const cluster::ObjectRefs& marked);

// Whether a candidate, given its live metadata or null, would really go.
bool WouldBeDeleted(const Loss& loss, const document::Node& live);

// The candidates that follow from deleting a live Kustomization.
std::vector<Loss> LossesWith(const document::Node& kustomization);

// Refuses any risk, unless `allow_prune` makes it a warning.
Result<Warnings> CheckRisks(const Risks& risks, bool allow_prune);

}  // namespace flux::checks
