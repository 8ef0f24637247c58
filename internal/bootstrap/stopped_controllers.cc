#include "internal/bootstrap/stopped_controllers.h"

#include <algorithm>

#include "internal/bootstrap/removal.h"
#include "internal/cluster/parts.h"

namespace flux::bootstrap {
namespace {

constexpr Duration kTimeToRestart = std::chrono::seconds(20);

Result<bool> IsStopped(const Task& task, const Installation& installation,
                       std::string_view controller, Duration waited) {
  if (controller.empty()) return false;
  const ObjectRef ref =
      cluster::ControllerRef(ObjectRef::Of(installation.root).ns, std::string(controller));
  const Node& at_start = cluster::FindObject(installation.controllers, ref);
  if (at_start["spec"]["replicas"].AsInt(1) == 0) return true;
  if (waited < kTimeToRestart) return false;
  return TRY(cluster::GetOrNull(task, ref))["status"]["readyReplicas"].AsInt() == 0;
}

// The objects in a namespace whose controller has stopped.
Result<std::vector<Node>> ListUnserved(const Task& task, const Installation& installation,
                                       const std::string& ns, Duration waited) {
  std::vector<Node> unserved;
  const bool is_any_scaled_down =
      std::ranges::any_of(installation.controllers,
                          [](const Node& live) { return live["spec"]["replicas"].AsInt(1) == 0; });
  if (!is_any_scaled_down && waited < kTimeToRestart) return unserved;
  for (const kube::Resource& kind : TRY(task.cluster().NamespacedKinds(task.context))) {
    const std::string_view controller = cluster::ControllerOfKind(kind.group, kind.kind);
    if (!TRY(IsStopped(task, installation, controller, waited))) continue;
    for (Node& object : TRY(cluster::ListOrEmpty(task, {.api_version = kind.ApiVersion(),
                                                        .kind = kind.kind,
                                                        .ns = ns,
                                                        .metadata_only = true}))) {
      unserved.push_back(std::move(object));
    }
  }
  return unserved;
}

}  // namespace

Status ReleaseFromStoppedControllers(const Task& task, const Installation& installation,
                                     const Node& object, Duration waited, ObjectRefs& released) {
  const ObjectRef ref = ObjectRef::Of(object);
  std::vector<Node> unserved;
  if (ref == cluster::NamespaceRef(ref.name)) {
    unserved = TRY(ListUnserved(task, installation, ref.name, waited));
  } else if (TRY(IsStopped(task, installation, cluster::ControllerOfKind(ref.group(), ref.kind),
                           waited))) {
    unserved.push_back(object);
  }
  for (const Node& each : unserved) {
    TRY(RemoveFluxFinalizers(task, each));
    released.insert(ObjectRef::Of(each));
  }
  return {};
}

}  // namespace flux::bootstrap
