// All the forecasts that the checks of one change compare.
#pragma once

#include <optional>
#include <vector>

#include "internal/cluster/installation.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/former_objects.h"
#include "internal/forecast/planned_change.h"
#include "internal/forecast/transient_losses.h"

namespace flux::forecast {

// What the Kustomizations would apply without a change, and with it.
struct ForecastPair {
  Forecast before;  // empty if the cluster has no Kustomization
  Forecast after;
  TransientLosses transient_losses;
};

struct ChangeForecast {
  cluster::LiveObjects kustomizations;  // every live Kustomization, with its inventory
  ForecastPair next_sync;
  FormerObjects former_objects;
  // If MayHaveUnseenFollowers(): what a cluster that follows the branch applies before the commit.
  std::optional<Forecast> followers;
  // If TakesEffectOnMerge(): the effect of the commit, once someone merges it.
  std::optional<ForecastPair> once_merged;
  // If the followed ref's files send Flux on to yet another ref: the sync from that ref.
  std::optional<ForecastPair> redirected_sync;
  // If the commit awaits a merge: the sync of that merge with no provider running, when the
  // supplied objects that exist still have their present data.
  std::optional<ForecastPair> unattended_sync;
};

// Whether the commit changes Flux files that no earlier attempt in this cluster put in Git. Another
// cluster may follow those files, and it would take on the new settings.
bool MayHaveUnseenFollowers(const PlannedChange& change, const cluster::Installation& installation);

// Whether Flux follows a tag or another branch, so that the commit takes effect later, when no
// provider is there to check it.
bool TakesEffectOnMerge(const PlannedChange& change);

// The source objects that must be fetched to make the forecast known for each Kustomization whose
// input changes. `root_source` is never among them.
std::vector<Node> ListAffectedSources(const ForecastPair& pair, const ObjectRef& root_source);

// The source objects of all Kustomizations whose files have not been read, apart from
// `root_source`.
std::vector<Node> ListUnreadSources(const Forecast& forecast, const ObjectRef& root_source);

}  // namespace flux::forecast
