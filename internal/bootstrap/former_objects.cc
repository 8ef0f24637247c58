#include "internal/bootstrap/former_objects.h"

#include <algorithm>

namespace flux::bootstrap {
namespace {

// The inventories also cover the Kustomizations whose forecast is unknown.
ObjectRefs HeldByFlux(const Goal& goal, const forecast::Forecast& forecast,
                      const LiveObjects& kustomizations) {
  ObjectRefs held = cluster::RefsOf(goal.build.objects);
  for (const auto& [ref, holding] : forecast.kustomizations) {
    held.insert(holding.objects.begin(), holding.objects.end());
    if (!holding.unknown || ref == cluster::RootRef(goal.build.namespace_name)) continue;
    for (ObjectRef& object : cluster::InventoryOf(cluster::FindObject(kustomizations, ref)))
      held.insert(std::move(object));
  }
  return held;
}

}  // namespace

Result<FormerObjects> SortFormerObjects(const Task& task, const ObjectRefs& former,
                                        const Goal& goal, const forecast::Forecast& forecast,
                                        const LiveObjects& kustomizations) {
  if (former.empty()) return {};
  const std::string& ns = goal.build.namespace_name;
  const ObjectRefs held = HeldByFlux(goal, forecast, kustomizations);
  const bool shares_crds = std::ranges::any_of(former, cluster::IsFluxCrd) &&
                           !TRY(cluster::ListOtherControllers(task, ns)).empty();
  FormerObjects sorted;
  for (ObjectRef ref : former) {
    const auto kind = task.cluster().Resolve(task.context, ref.api_version, ref.kind);
    if (kind && !kind->namespaced) ref.ns.clear();
    // When Flux is redirected, it alternates between two sets of files, and either may have it.
    bool stays = cluster::ContainsObject(held, ref) || ref == cluster::NamespaceRef(ns) ||
                 (shares_crds && cluster::IsFluxCrd(ref)) ||
                 goal.standing == Goal::Standing::kRedirected;
    // A root that does not prune leaves all but Flux's own parts.
    if (!stays && !goal.build.root()["spec"]["prune"].AsBool()) {
      stays = !cluster::IsPartOfFlux(TRY(cluster::GetOrNull(task, ref, /*metadata_only=*/true)));
    }
    (stays ? sorted.released : sorted.dropped).insert(std::move(ref));
  }
  return sorted;
}

}  // namespace flux::bootstrap
