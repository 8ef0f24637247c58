#include "internal/forecast/former_objects.h"

#include <utility>

#include "internal/forecast/desired_state.h"

namespace flux::forecast {
namespace {

using cluster::LiveObjects;

// Every object that some Kustomization will apply. Where a forecast is unknown, the live inventory
// stands in.
ObjectRefs FindAppliedByFlux(const DesiredState& desired, const Forecast& forecast,
                             const LiveObjects& kustomizations) {
  ObjectRefs applied = cluster::RefsOf(desired.build.objects);
  for (const auto& [ref, each] : forecast.kustomizations) {
    applied.insert(each.objects.begin(), each.objects.end());
    if (!each.unknown || ref == cluster::RootRef(desired.build.namespace_name)) continue;
    for (ObjectRef& object : cluster::InventoryOf(cluster::FindObject(kustomizations, ref)))
      applied.insert(std::move(object));
  }
  return applied;
}

// An object that is still owned may be listed under a namespace that the cluster has dropped.
void Release(const ObjectRef& ref, const ObjectRefs& owned, FormerObjects& sorted) {
  if (!cluster::ContainsObject(owned, ref)) sorted.released.insert(ref);
}

}  // namespace

FormerObjects SortFormerObjects(const ObjectRefs& former, const PlannedChange& change,
                                const Forecast& after, const LiveObjects& kustomizations,
                                bool shares_crds) {
  const ObjectRefs applied = FindAppliedByFlux(change.desired, after, kustomizations);
  // A redirected Flux alternates between two sets of files, and either may have the object.
  const bool is_redirected = change.desired.agreement == RefAgreement::kRedirected;
  FormerObjects sorted;
  for (const ObjectRef& ref : former) {
    if (is_redirected || cluster::ContainsObject(applied, ref) ||
        ref == cluster::NamespaceRef(change.namespace_name()) ||
        (shares_crds && cluster::IsFluxCrd(ref))) {
      Release(ref, change.owned, sorted);
    } else {
      sorted.dropped.insert(ref);
    }
  }
  return sorted;
}

FormerObjects DropOnlyFluxParts(FormerObjects sorted, const LiveObjects& live,
                                const ObjectRefs& owned) {
  for (const ObjectRef& ref : std::exchange(sorted.dropped, {})) {
    if (cluster::IsPartOfFlux(cluster::FindObject(live, ref))) {
      sorted.dropped.insert(ref);
    } else {
      Release(ref, owned, sorted);
    }
  }
  return sorted;
}

}  // namespace flux::forecast
