#include "internal/cluster/suspension.h"

#include "internal/cluster/field_owners.h"

namespace flux::cluster {

bool IsStopped(const Node& object) {
  return object["spec"]["suspend"].AsBool() || object["spec"]["replicas"].AsInt(1) == 0;
}

bool WasStoppedByHand(const Node& live) {
  if (!IsStopped(live)) return false;
  const char* field = live["kind"].AsString() == "Deployment" ? "f:replicas" : "f:suspend";
  bool is_owned = false;
  for (const Node& entry : live["metadata"]["managedFields"].items()) {
    if (entry["fieldsV1"]["f:spec"].Find(field) == nullptr) continue;
    if (!IsApplier(entry) && entry["manager"].AsString() != kSuspendManager) return true;
    is_owned = true;
  }
  return !is_owned;
}

}  // namespace flux::cluster
