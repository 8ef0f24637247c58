#include "internal/cluster/contents.h"

#include <algorithm>
#include <array>

#include "internal/base/parallel.h"

namespace flux::cluster {
namespace {

// Whether objects of `kind` only report on other objects, so that deleting them loses nothing.
bool HoldsNoData(const kube::Resource& kind) {
  constexpr std::array kNames{"endpoints", "endpointslices.discovery.k8s.io", "events",
                              "events.events.k8s.io", "leases.coordination.k8s.io"};
  return std::ranges::count(kNames, kind.QualifiedName()) > 0;
}

// Whether Kubernetes, OpenShift or Istio creates `object` for every namespace or ServiceAccount.
bool IsMadeByPlatform(const Node& object) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kObjects{
      {{"ConfigMap", "istio-ca-root-cert"},
       {"ConfigMap", "kube-root-ca.crt"},
       {"ConfigMap", "openshift-service-ca.crt"},
       {"RoleBinding", "system:deployers"},
       {"RoleBinding", "system:image-builders"},
       {"RoleBinding", "system:image-pullers"},
       {"ServiceAccount", "builder"},
       {"ServiceAccount", "default"},
       {"ServiceAccount", "deployer"}}};
  const std::pair<std::string_view, std::string_view> key(object["kind"].AsString(),
                                                          NameOf(object));
  return std::ranges::count(kObjects, key) > 0 ||
         !object["metadata"]["annotations"]["kubernetes.io/service-account.uid"].is_null();
}

}  // namespace

Result<std::vector<Node>> ListContents(const Connection& cluster,
                                       const std::string& namespace_name) {
  std::vector<kube::Resource> kinds = TRY(cluster.client.NamespacedKinds(cluster.context));
  std::erase_if(kinds, HoldsNoData);
  std::vector<std::vector<Node>> found(kinds.size());
  TRY(ParallelFor(kinds.size(), kParallelRequests, [&](size_t i) -> Status {
    found[i] = TRY(ListOrEmpty(cluster, {.api_version = kinds[i].ApiVersion(),
                                         .kind = kinds[i].kind,
                                         .ns = namespace_name,
                                         .metadata_only = true}));
    return {};
  }));
  std::vector<Node> contents;
  for (std::vector<Node>& objects : found) {
    for (Node& object : objects) {
      if (!IsTerminating(object) && object["metadata"]["ownerReferences"].items().empty() &&
          !IsMadeByPlatform(object)) {
        contents.push_back(std::move(object));
      }
    }
  }
  return contents;
}

Result<std::vector<Node>> ListFluxObjects(const Connection& cluster,
                                          const std::string& namespace_name) {
  std::vector<Node> objects;
  for (const kube::Resource& kind : TRY(cluster.client.NamespacedKinds(cluster.context))) {
    if (!IsFluxGroup(kind.group)) continue;
    Result<std::vector<Node>> listed = ListOrEmpty(
        cluster, {.api_version = kind.ApiVersion(), .kind = kind.kind, .ns = namespace_name});
    if (FailedWith(listed, ErrorCode::kForbidden)) continue;
    for (Node& object : TRY(std::move(listed))) objects.push_back(std::move(object));
  }
  return objects;
}

Result<std::vector<Node>> ListDeletedWith(const Connection& cluster, const ObjectRef& ref) {
  if (ref == NamespaceRef(ref.name)) return ListContents(cluster, ref.name);
  if (ref.kind != kCrdKind) return {};
  return ListObjectsOfCrd(cluster, TRY(GetOrNull(cluster, ref)));
}

}  // namespace flux::cluster
