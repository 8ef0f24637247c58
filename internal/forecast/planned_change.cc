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
