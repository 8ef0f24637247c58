// Which of the desired objects a change may have to write.
#pragma once

#include <vector>

#include "internal/cluster/installation.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/pending_writes.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/planned_change.h"

namespace flux::forecast {

// The pointers are into the arguments of ListWriteCandidates().
struct WriteCandidate {
  cluster::Counterparts objects;
  // If this is false, the object needs a write only if it is missing or has drifted.
  bool may_have_changed = false;
};

// The desired objects that the provider may apply. `after` is the forecast for the change, and
// `live` has the desired objects that exist.
std::vector<WriteCandidate> ListWriteCandidates(const PlannedChange& change,
                                                const cluster::Installation& installation,
                                                const Forecast& after,
                                                const cluster::LiveObjects& live);

// The ConfigMaps and Secrets that the built `root`, or any other Kustomization, will take variables
// from.
ObjectRefs FindVariableSources(const Node& root, const Forecast& forecast);

}  // namespace flux::forecast
