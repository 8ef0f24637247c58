#include "internal/cluster/stopped_controllers.h"

#include <algorithm>

#include "internal/cluster/controller_removal.h"
#include "internal/cluster/parts.h"
#include "internal/kube/resource.h"

namespace flux::cluster {
namespace {

constexpr Duration kTimeToRestart = std::chrono::seconds(20);

Result<bool> HasStopped(const Connection& cluster, const Installation& installation,
                        std::string_view controller, Duration waited) {
  if (controller.empty()) return false;
  const ObjectRef ref = ControllerRef(ObjectRef::Of(installation.root).ns, std::string(controller));
  const Node& at_start = FindObject(installation.controllers, ref);
  if (at_start["spec"]["replicas"].AsInt(1) == 0) return true;
  if (waited < kTimeToRestart) return false;
  return TRY(GetOrNull(cluster, ref))["status"]["readyReplicas"].AsInt() == 0;
}

// The objects in a namespace whose controller has stopped.
Result<std::vector<Node>> ListUnserved(const Connection& cluster, const Installation& installation,
                                       const std::string& ns, Duration waited) {
  std::vector<Node> unserved;
  const bool is_any_scaled_down =
      std::ranges::any_of(installation.controllers,
                          [](const Node& live) { return live["spec"]["replicas"].AsInt(1) == 0; });
  if (!is_any_scaled_down && waited < kTimeToRestart) return unserved;
  for (const kube::Resource& kind : TRY(cluster.client.NamespacedKinds(cluster.context))) {
    const std::string_view controller = ControllerOfKind(kind.group, kind.kind);
    if (!TRY(HasStopped(cluster, installation, controller, waited))) continue;
    for (Node& object : TRY(ListOrEmpty(cluster, {.api_version = kind.ApiVersion(),
                                                  .kind = kind.kind,
                                                  .ns = ns,
                                                  .metadata_only = true}))) {
      unserved.push_back(std::move(object));
    }
  }
  return unserved;
}

}  // namespace

Result<ObjectRefs> RemoveFinalizersOfStoppedControllers(const Connection& cluster,
                                                        const Installation& installation,
                                                        const Node& object, Duration waited) {
  const ObjectRef ref = ObjectRef::Of(object);
  std::vector<Node> unserved;
  if (ref == NamespaceRef(ref.name)) {
    unserved = TRY(ListUnserved(cluster, installation, ref.name, waited));
  } else if (TRY(HasStopped(cluster, installation, ControllerOfKind(ref.group(), ref.kind),
                            waited))) {
    unserved.push_back(object);
  }
  for (const Node& each : unserved) {
    TRY(RemoveFluxFinalizers(cluster, each));
  }
  return RefsOf(unserved);
}

}  // namespace flux::cluster
