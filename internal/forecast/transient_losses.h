// A Kustomization's settings and its files do not change at the same moment. In between, it may
// sync its old settings with the new files, or the reverse, and prune what neither forecast lacks.
#pragma once

#include <map>

#include "internal/forecast/forecast.h"

namespace flux::forecast {

// For each Kustomization, the objects that it holds now and would not build at some point on the
// way.
using TransientLosses = std::map<ObjectRef, ObjectRefs>;

struct TransientLossInputs {
  const cluster::LiveObjects& live;  // the Kustomizations
  const Forecast& before;
  const Forecast& after;
  ObjectRef root;
  // It does not sync until both its settings and its source have changed.
  bool root_is_suspended = false;
  // The root's source will have other files, although it is told to fetch the same.
  bool files_change = false;
  kustomize::RemoteLoader* remote = nullptr;
};

// Fails only if the context ends.
Result<TransientLosses> ForecastTransientLosses(const Context& context,
                                                const TransientLossInputs& change);

}  // namespace flux::forecast
