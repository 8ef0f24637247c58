// What becomes of objects that were the resource's own, and are no longer.
#pragma once

#include <map>

#include "internal/cluster/objects.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/planned_change.h"

namespace flux::forecast {

struct FormerObjects {
  ObjectRefs dropped;   // the provider deletes these
  ObjectRefs released;  // something else still uses these, so they only lose the prune label
  // The former root sources that stay as they are, each with the objects that still refer to it.
  std::map<ObjectRef, ObjectRefs> sources_in_use;
  // The root Kustomization is deleted, and what it has applied stays.
  bool ends_sync = false;
};

// Sorts `former`, in which cluster-scoped objects have no namespace. `after` is the forecast for
// the change, and `kustomizations` are the live ones. If another Flux in the cluster `shares_crds`,
// Flux's CRDs stay.
FormerObjects SortFormerObjects(const ObjectRefs& former, const PlannedChange& change,
                                const Forecast& after, const cluster::LiveObjects& kustomizations,
                                bool shares_crds);

// For a root Kustomization that does not prune: only Flux's own parts are dropped. `live` has the
// metadata of the dropped objects that exist.
FormerObjects DropOnlyFluxParts(FormerObjects sorted, const cluster::LiveObjects& live,
                                const ObjectRefs& owned);

}  // namespace flux::forecast
