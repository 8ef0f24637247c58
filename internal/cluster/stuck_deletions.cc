#include "internal/cluster/stuck_deletions.h"

#include <algorithm>
#include <array>

#include "internal/base/duration.h"

namespace flux::cluster {
namespace {

// The time that Kubernetes' own controllers get to notice a deletion.
constexpr Duration kTimeToReact = std::chrono::seconds(10);

bool IsTrue(const Node& object, std::string_view condition) {
  return kube::FindCondition(object, condition)["status"].AsString() == "True";
}

// Treats kForbidden as an empty result. These reads only shorten a wait, so the user does not need
// permission for them.
template <typename T>
Result<T> ForbiddenAsEmpty(Result<T> result) {
  return FailedWith(result, ErrorCode::kForbidden) ? Result<T>() : std::move(result);
}

Result<std::vector<Node>> ListPods(const Connection& cluster, const std::string& ns) {
  return ForbiddenAsEmpty(ListOrEmpty(cluster, {.api_version = "v1", .kind = "Pod", .ns = ns}));
}

// Whether `object` has a finalizer that Kubernetes keeps for as long as another object uses it.
bool HasInUseFinalizer(const Node& object) {
  constexpr std::array<std::string_view, 6> kFinalizers{
      "gateway-exists-finalizer.gateway.networking.k8s.io",
      "kubernetes.io/pv-protection",
      "kubernetes.io/pvc-protection",
      "kubernetes.io/vac-protection",
      "networking.k8s.io/service-cidr-finalizer",
      "resource.kubernetes.io/delete-protection"};
  return std::ranges::any_of(object["metadata"]["finalizers"].items(), [&](const Node& name) {
    return std::ranges::count(kFinalizers, name.AsString()) > 0;
  });
}

Result<std::string> ExplainNamespace(const Connection& cluster, const Node& live, Duration waited) {
  if (IsTrue(live, "NamespaceDeletionDiscoveryFailure") &&
      !IsTrue(live, "NamespaceContentRemaining") && !IsTrue(live, "NamespaceFinalizersRemaining")) {
    return "it is empty, but an APIService of the cluster is down. " +
           kube::FindCondition(live, "NamespaceDeletionDiscoveryFailure")["message"].AsString();
  }
  if (waited < kUsualDeletionTime) return "";
  const std::vector<Node> pods = TRY(ListPods(cluster, NameOf(live)));
  if (pods.empty()) return "";
  for (const Node& pod : pods) {
    if (!TRY(IsStuckTerminating(cluster, pod))) return "";
  }
  return fmt::format("node {} has not confirmed that Pod {} has stopped",
                     pods.front()["spec"]["nodeName"].AsString(), NameOf(pods.front()));
}

// Whether a Pod that mounts the PersistentVolumeClaim is still shutting down.
Result<bool> IsBeingUnmounted(const Connection& cluster, const ObjectRef& claim) {
  for (const Node& pod : TRY(ListPods(cluster, claim.ns))) {
    const bool mounts = std::ranges::any_of(pod["spec"]["volumes"].items(), [&](const Node& each) {
      return each["persistentVolumeClaim"]["claimName"].AsString() == claim.name;
    });
    if (mounts && IsTerminating(pod) && !TRY(IsStuckTerminating(cluster, pod))) return true;
  }
  return false;
}

Result<std::string> ExplainInUse(const Connection& cluster, ObjectRef ref, Duration waited) {
  if (ref.kind == "PersistentVolume") {
    const Node bound = TRY(GetOrNull(cluster, ref))["spec"]["claimRef"];
    const ObjectRef claim{"v1", "PersistentVolumeClaim", bound["namespace"].AsString(),
                          bound["name"].AsString()};
    if (!claim.ns.empty() && !claim.name.empty()) {
      const Node live = TRY(ForbiddenAsEmpty(GetOrNull(cluster, claim, /*metadata_only=*/true)));
      if (!live.is_null() && !IsTerminating(live)) return claim.ToString() + " still uses it";
      ref = claim;
    }
  }
  if (waited < kTimeToReact ||
      (ref.kind == "PersistentVolumeClaim" && TRY(IsBeingUnmounted(cluster, ref)))) {
    return "";
  }
  return "Kubernetes keeps it while another object uses it";
}

}  // namespace

Result<bool> IsStuckTerminating(const Connection& cluster, const Node& pod) {
  // A Pod's deletionTimestamp is the end of its grace period.
  const Result<WallTime> due = ParseTimestamp(pod["metadata"]["deletionTimestamp"].AsString());
  if (!due) return false;
  if (cluster.context.clock().WallNow() > *due + kTimeToReact) return true;
  const std::string& node_name = pod["spec"]["nodeName"].AsString();
  if (node_name.empty()) return false;
  // List the Node by name, since the documented role for a destroy may list every kind but get only
  // Flux's kinds.
  const std::vector<Node> nodes = TRY(ForbiddenAsEmpty(ListOrEmpty(
      cluster,
      {.api_version = "v1", .kind = "Node", .field_selector = "metadata.name=" + node_name})));
  return !nodes.empty() && !IsTrue(nodes.front(), "Ready");
}

Result<std::string> ExplainStuckDeletion(const Connection& cluster, const Node& object,
                                         Duration waited) {
  if (kube::IsKind(object, "", "Namespace")) return ExplainNamespace(cluster, object, waited);
  if (HasInUseFinalizer(object)) return ExplainInUse(cluster, ObjectRef::Of(object), waited);
  if (waited >= kUsualDeletionTime && kube::IsKind(object, "", "Pod") &&
      TRY(IsStuckTerminating(cluster, TRY(GetOrNull(cluster, ObjectRef::Of(object)))))) {
    return "its node has not confirmed that it has stopped";
  }
  return "";
}

std::string FindUnavailableApi(const Connection& cluster) {
  const Result<std::vector<Node>> services =
      ListOrEmpty(cluster, {.api_version = "apiregistration.k8s.io/v1", .kind = "APIService"});
  for (const Node& service : services.value_or(std::vector<Node>())) {
    if (!service["spec"]["service"].is_null() && !IsTrue(service, "Available"))
      return NameOf(service);
  }
  return "";
}

}  // namespace flux::cluster
