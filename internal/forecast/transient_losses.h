// Finds objects that Flux could prune partway through a change.
//
// A Kustomization's settings and its files do not change at the same moment. In between, it may
// sync its old settings with the new files, or the reverse. An object that such a mixture does not
// build is a transient loss: Flux prunes it, even if the forecasts before and after the change both
// have it.
#pragma once

#include <map>

#include "internal/forecast/forecast.h"

namespace flux::forecast {

// Maps each Kustomization to its transient losses.
using TransientLosses = std::map<ObjectRef, ObjectRefs>;

struct TransientLossInputs {
  const cluster::LiveObjects& live;  // the Kustomizations in the cluster
  const Forecast& before;
  const Forecast& after;
  ObjectRef root;
  // Whether the root stays suspended until both its settings and its source have changed.
  bool root_is_suspended = false;
  // Whether a commit changes the files of the root's source, even if its URL and ref stay the same.
  bool files_change = false;
  kustomize::RemoteLoader* remote = nullptr;
};

// Builds each mixture that can occur during `change`. Fails only if the context ends.
Result<TransientLosses> ForecastTransientLosses(const Context& context,
                                                const TransientLossInputs& change);

}  // namespace flux::forecast
