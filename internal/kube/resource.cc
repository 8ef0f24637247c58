#include "internal/kube/resource.h"

#include <array>

#include "internal/base/format.h"

namespace flux::kube {
namespace {

struct Builtin {
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;
  bool namespaced;
};

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"v1", "ConfigMap", "configmaps", true},
    {"v1", "Event", "events", true},
    {"v1", "LimitRange", "limitranges", true},
    {"v1", "Namespace", "namespaces", false},
    {"v1", "Node", "nodes", false},
    {"v1", "PersistentVolume", "persistentvolumes", false},
    {"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true},
    {"v1", "Pod", "pods", true},
    {"v1", "ResourceQuota", "resourcequotas", true},
    {"v1", "Secret", "secrets", true},
    {"v1", "Service", "services", true},
    {"v1", "ServiceAccount", "serviceaccounts", true},
    {"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",
     "mutatingwebhookconfigurations", false},
    {"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
     "validatingwebhookconfigurations", false},
    {"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false},
    {"apps/v1", "DaemonSet", "daemonsets", true},
    {"apps/v1", "Deployment", "deployments", true},
    {"apps/v1", "ReplicaSet", "replicasets", true},
    {"apps/v1", "StatefulSet", "statefulsets", true},
    {"authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", false},
    {"authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", false},
    {"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", true},
    {"batch/v1", "CronJob", "cronjobs", true},
    {"batch/v1", "Job", "jobs", true},
    {"coordination.k8s.io/v1", "Lease", "leases", true},
    {"networking.k8s.io/v1", "Ingress", "ingresses", true},
    {"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", true},
    {"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true},
    {"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false},
    {"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false},
    {"rbac.authorization.k8s.io/v1", "Role", "roles", true},
    {"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true},
    {"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false},
    {"storage.k8s.io/v1", "StorageClass", "storageclasses", false},
});

}  // namespace

std::string Resource::ApiVersion() const {
  return group.empty() ? version : fmt::format("{}/{}", group, version);
}

std::string Resource::QualifiedName() const {
  return group.empty() ? plural : fmt::format("{}.{}", plural, group);
}

bool Resource::Matches(std::string_view api_version, std::string_view wanted_kind) const {
  if (kind != wanted_kind) return false;
  const std::string_view wanted_version = VersionOf(api_version);
  return api_version.empty() ||
         (group == GroupOf(api_version) && (wanted_version.empty() || version == wanted_version));
}

std::optional<Resource> FindBuiltinResource(std::string_view api_version, std::string_view kind) {
  for (const Builtin& builtin : kBuiltins) {
    if (builtin.kind != kind) continue;
    Resource resource{std::string(GroupOf(builtin.api_version)),
                      std::string(VersionOf(builtin.api_version)), std::string(kind),
                      std::string(builtin.plural), builtin.namespaced};
    if (resource.Matches(api_version, kind)) return resource;
  }
  return std::nullopt;
}

std::vector<Resource> ResourcesOfCrd(const Node& crd) {
  const Node& spec = crd["spec"];
  std::vector<Resource> resources;
  for (const Node& version : spec["versions"].items()) {
    if (!version["served"].AsBool()) continue;
    resources.insert(
        version["storage"].AsBool() ? resources.begin() : resources.end(),
        {spec["group"].AsString(), version["name"].AsString(), spec["names"]["kind"].AsString(),
         spec["names"]["plural"].AsString(), spec["scope"].AsString() != "Cluster"});
  }
  return resources;
}

}  // namespace flux::kube
