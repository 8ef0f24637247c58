#include "internal/forecast/planned_change.h"

#include <set>

namespace flux::forecast {

ObjectRefs FindOwnedObjects(const DesiredState& desired, const FileMap& files,
                            const ObjectRefs& listed) {
  ObjectRefs owned = OwnedObjects(desired.build, manifests::PathsIn(files));
  for (const ObjectRef& ref : listed) {
    if (desired.KeepsUntilMerged(ref)) owned.insert(ref);
  }
  return owned;
}

ObjectRefs FindEssentialObjects(const FluxBuild& build) {
  ObjectRefs essential = OwnedObjects(build, {});
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    const std::string& component = cluster::AppLabel(object, "component");
    const bool is_of_other_controller = !component.empty() &&
                                        component != cluster::kSourceController &&
                                        component != cluster::kKustomizeController;
    // Pruning a CRD would delete its objects.
    if (ref.kind == "NetworkPolicy" || (is_of_other_controller && ref.kind != cluster::kCrdKind))
      essential.erase(ref);
  }
  return essential;
}

ObjectRefs FindDelistedObjects(const FluxBuild& before, const FluxBuild& after,
                               const manifests::RecordedFiles& recorded) {
  const std::set<std::string> listed(after.origins.begin(), after.origins.end());
  ObjectRefs delisted;
  for (size_t i = 0; i < before.objects.size(); ++i) {
    const ObjectRef ref = ObjectRef::Of(before.objects[i]);
    if (!recorded.contains(before.origins[i]) && !listed.contains(before.origins[i]) &&
        cluster::FindObject(after.objects, ref).is_null()) {
      delisted.insert(ref);
    }
  }
  return delisted;
}

}  // namespace flux::forecast
