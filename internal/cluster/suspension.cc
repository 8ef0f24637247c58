#include "internal/cluster/suspension.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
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

bool IsSuspendedByProvider(const Node& kustomization) {
  return std::ranges::any_of(
      kustomization["metadata"]["managedFields"].items(),
      [](const Node& entry) { return entry["manager"].AsString() == kSuspendManager; });
}

PathMove PathMoveOf(const Node& root) {
  const Node& annotations = root["metadata"]["annotations"];
  return {annotations[kMovedFromAnnotation].AsString(), annotations[kMovedToAnnotation].AsString()};
}

Node WithRealPath(Node root) {
  std::string_view path = root["spec"]["path"].AsString();
  if (ConsumePrefix(path, kDisabledPathPrefix))
    root.Ensure({"spec", "path"}) = fmt::format("./{}", path);
  return root;
}

bool IsWriting(const Node& kustomization) {
  const Node& reconciling = kube::FindCondition(kustomization, "Reconciling");
  return reconciling["reason"].AsString() == "Progressing" &&
         !reconciling["message"].AsString().starts_with("Running health checks");
}

}  // namespace flux::cluster
