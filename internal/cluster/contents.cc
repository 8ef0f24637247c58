#include "internal/cluster/contents.h"

#include <algorithm>
#include <array>
#include <iterator>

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

bool IsContent(const Node& object) {
  return !IsTerminating(object) && object["metadata"]["ownerReferences"].items().empty() &&
         !IsMadeByPlatform(object);
}

void KeepOnlyName(Node& object) { object = StubOf(ObjectRef::Of(object)); }

// A query for each kind that holds data.
Result<std::vector<kube::ListQuery>> QueriesForContents(const Connection& cluster,
                                                        const std::string& namespace_name) {
  std::vector<kube::ListQuery> queries;
  for (const kube::Resource& kind : TRY(cluster.client.NamespacedKinds(cluster.context))) {
    if (HoldsNoData(kind)) continue;
    queries.push_back({.api_version = kind.ApiVersion(),
                       .kind = kind.kind,
                       .ns = namespace_name,
                       .metadata_only = true,
                       .keep = IsContent,
                       .trim = KeepOnlyName});
  }
  return queries;
}

Result<std::vector<Node>> ListTogether(const Connection& cluster,
                                       std::span<const kube::ListQuery> queries) {
  std::vector<Node> objects;
  for (auto& [ref, object] : TRY(ListAll(cluster, queries))) objects.push_back(std::move(object));
  return objects;
}

}  // namespace

Result<std::vector<Node>> ListContents(const Connection& cluster,
                                       const std::string& namespace_name) {
  return ListTogether(cluster, TRY(QueriesForContents(cluster, namespace_name)));
}

Result<std::vector<Node>> SampleForeignContents(const Connection& cluster,
                                                const std::string& namespace_name,
                                                const std::function<bool(const Node&)>& is_own,
                                                size_t most) {
  std::vector<kube::ListQuery> queries = TRY(QueriesForContents(cluster, namespace_name));
  std::erase_if(queries, [](const kube::ListQuery& query) {
    return IsFluxGroup(kube::GroupOf(query.api_version));
  });
  for (kube::ListQuery& query : queries) {
    query.max_items = most;
    query.keep = [&](const Node& object) { return IsContent(object) && !is_own(object); };
  }
  std::vector<Node> foreign = TRY(ListTogether(cluster, queries));
  foreign.resize(std::min(foreign.size(), most));
  return foreign;
}

Result<std::vector<Node>> ListFluxObjects(const Connection& cluster,
                                          const std::string& namespace_name) {
  std::vector<kube::Resource> kinds = TRY(cluster.client.NamespacedKinds(cluster.context));
  std::erase_if(kinds, [](const kube::Resource& kind) { return !IsFluxGroup(kind.group); });
  std::vector<std::vector<Node>> found(kinds.size());
  TRY(ParallelFor(kinds.size(), kParallelRequests, [&](size_t i) -> Status {
    Result<std::vector<Node>> listed = ListOrEmpty(
        cluster,
        {.api_version = kinds[i].ApiVersion(), .kind = kinds[i].kind, .ns = namespace_name});
    if (!FailedWith(listed, ErrorCode::kForbidden)) found[i] = TRY(std::move(listed));
    return {};
  }));
  std::vector<Node> objects;
  for (std::vector<Node>& group : found) std::ranges::move(group, std::back_inserter(objects));
  return objects;
}

Result<std::vector<Node>> ListDeletedWith(const Connection& cluster, const ObjectRef& ref) {
  if (ref == NamespaceRef(ref.name)) return ListContents(cluster, ref.name);
  if (ref.kind != kCrdKind) return {};
  return ListObjectsOfCrd(cluster, TRY(GetOrNull(cluster, ref)));
}

}  // namespace flux::cluster
