#include "internal/kustomize/resource_id.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/kustomize/value.h"

namespace flux::kustomize {
namespace {

// kustomize knows the API of Kubernetes 1.21, and nothing newer.
bool IsClusterScoped(const Gvk& gvk) {
  static const Node kKinds = ParseTable(R"(
v1: &common
  "": [ComponentStatus, Namespace, Node, NodeProxyOptions, PersistentVolume]
  admissionregistration.k8s.io: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]
  apiextensions.k8s.io: [CustomResourceDefinition]
  apiregistration.k8s.io: [APIService]
  certificates.k8s.io: [CertificateSigningRequest]
  networking.k8s.io: [IngressClass]
  node.k8s.io: [RuntimeClass]
  rbac.authorization.k8s.io: [ClusterRole, ClusterRoleBinding]
  scheduling.k8s.io: [PriorityClass]
  storage.k8s.io: [CSIDriver, CSINode, StorageClass, VolumeAttachment]
v1beta1:
  <<: *common
  "": []
  flowcontrol.apiserver.k8s.io: [FlowSchema, PriorityLevelConfiguration]
  policy: [PodSecurityPolicy]
)");
  return std::ranges::any_of(kKinds[gvk.version][gvk.group].items(),
                             [&](const Node& kind) { return kind.text() == gvk.kind; });
}

}  // namespace

Gvk Gvk::FromFields(const Node& map) {
  return {map["group"].text(), map["version"].text(), map["kind"].text()};
}

Gvk Gvk::FromObject(const Node& object) {
  const std::string_view api_version = object["apiVersion"].text();
  const auto [group, version] = Cut(api_version, "/").value_or(std::pair("", api_version));
  return {std::string(group), std::string(version), object["kind"].text()};
}

bool Gvk::Matches(const Gvk& pattern) const {
  return (pattern.kind.empty() || pattern.kind == kind) &&
         (pattern.group.empty() || pattern.group == group) &&
         (pattern.version.empty() || pattern.version == version);
}

std::string Gvk::SortKey() const {
  return fmt::format("{}_{}_{}", group.empty() ? "~G" : group, version.empty() ? "~V" : version,
                     kind.empty() ? "~K" : kind);
}

ResourceId ResourceId::Of(const Node& object) {
  const Node& metadata = object["metadata"];
  ResourceId id{Gvk::FromObject(object), TextOf(metadata["name"]), TextOf(metadata["namespace"])};
  id.cluster_scoped = IsClusterScoped(id.gvk);
  return id;
}

std::string_view ResourceId::EffectiveNamespace() const {
  if (cluster_scoped) return "_non_namespaceable_";
  return ns.empty() ? std::string_view("default") : ns;
}

bool ResourceId::SameAs(const ResourceId& other) const {
  return name == other.name && gvk == other.gvk &&
         EffectiveNamespace() == other.EffectiveNamespace();
}

std::string ResourceId::ToString() const {
  return fmt::format("{} {}{}{}", gvk.kind, ns, ns.empty() ? "" : "/", name);
}

}  // namespace flux::kustomize
