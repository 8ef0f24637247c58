// Finding the objects that the resource has owned until now, and no longer does.
#pragma once

#include "internal/cluster/installation.h"
#include "internal/forecast/former_objects.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// `present` is what the live root source follows.
Result<ObjectRefs> ListOwnedUntilNow(const Operation& operation, const Request& request,
                                     const cluster::Installation& installation,
                                     const forecast::PlannedChange& change,
                                     const Result<source::Revision>& present);

// Decides what becomes of each of those that `change` does not own. `after` is the forecast for the
// change, and `kustomizations` are the live ones. The root Kustomization is left out.
Result<forecast::FormerObjects> FindFormerObjects(const Operation& operation,
                                                  const forecast::PlannedChange& change,
                                                  const ObjectRefs& owned_until_now,
                                                  const forecast::Forecast& after,
                                                  const LiveObjects& kustomizations);

}  // namespace flux::lifecycle
