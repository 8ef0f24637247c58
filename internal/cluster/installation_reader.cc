#include "internal/cluster/installation_reader.h"

#include <map>
#include <optional>

#include "internal/base/background.h"
#include "internal/base/context.h"
#include "internal/base/parallel.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/parts.h"
#include "internal/kube/object.h"
#include "internal/kube/resource.h"
#include "internal/manifests/options.h"

namespace flux::cluster {
namespace {

Result<std::vector<Node>> ListParts(const Connection& cluster, const ObjectRef& kind,
                                    Detail detail) {
  return cluster.client.List(cluster.context, {.api_version = kind.api_version,
                                               .kind = kind.kind,
                                               .ns = kind.ns,
                                               .label_selector = std::string(kPartOfFlux),
                                               .metadata_only = detail == Detail::kMetadata});
}

void Insert(std::vector<Node> objects, LiveObjects& live) {
  for (Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (!object.is_null()) live.emplace(ref, std::move(object));
  }
}

// A ref with a name gives that object, if it exists. A ref with no name gives all objects of its
// kind that are labelled as part of Flux.
Result<LiveObjects> ReadParts(const Connection& cluster, const std::vector<ObjectRef>& wanted) {
  std::vector<std::vector<Node>> found(wanted.size());
  TRY(ParallelFor(wanted.size(), kParallelRequests, [&](size_t i) -> Status {
    const ObjectRef& ref = wanted[i];
    if (ref.name.empty()) {
      found[i] =
          TRY(ListParts(cluster, ref, ref.kind == kCrdKind ? Detail::kMetadata : Detail::kWhole));
    } else {
      found[i].push_back(TRY(GetOrNull(cluster, ref)));
    }
    return {};
  }));
  LiveObjects live;
  for (std::vector<Node>& objects : found) Insert(std::move(objects), live);
  return live;
}

// The root Kustomization's `commonMetadata` can overwrite the part-of label that the lists select
// by. The controllers and the CRDs are then looked for among all that the root has applied.
Status AddRelabelledParts(const Connection& cluster, const std::string& namespace_name,
                          LiveObjects& live) {
  const Node root = FindObject(live, RootRef(namespace_name));
  const Node& part_of = root["spec"]["commonMetadata"]["labels"]["app.kubernetes.io/part-of"];
  if (part_of.is_null() || part_of.AsString() == "flux") return {};
  for (const ObjectRef& kind : {kube::CrdRef(""), ControllerRef(namespace_name, "")}) {
    std::vector<Node> objects =
        TRY(cluster.client.List(cluster.context, {.api_version = kind.api_version,
                                                  .kind = kind.kind,
                                                  .ns = kind.ns,
                                                  .label_selector = AppliedByRoot(namespace_name),
                                                  .metadata_only = kind.kind == kCrdKind}));
    std::erase_if(objects, [&](const Node& object) {
      return !IsPartOfInstallation(object, namespace_name, root);
    });
    Insert(std::move(objects), live);
  }
  return {};
}

std::vector<ObjectRef> WithSyncObjects(std::vector<ObjectRef> wanted, const std::string& ns,
                                       const std::string& source_kind) {
  if (!source_kind.empty()) wanted.push_back(SourceRef(ns, source_kind));
  wanted.push_back(RootRef(ns));
  return wanted;
}

Status AddSourceOfOtherKind(const Connection& cluster, const std::string& ns,
                            const std::string& source_kind, LiveObjects& live) {
  const ObjectRef referred = SourceOf(FindObject(live, RootRef(ns)));
  if (live.contains(SourceRef(ns, source_kind)) || !IsRootSource(referred, ns) ||
      referred.kind == source_kind)
    return {};
  Node source = TRY(GetOrNull(cluster, referred));
  if (!source.is_null()) live.emplace(referred, std::move(source));
  return {};
}

// Just enough of a CRD to say where a namespaced kind is served.
Node StubCrd(const ObjectRef& kind, const char* plural) {
  Node crd = Node::Map({{"apiVersion", kCrdApi}, {"kind", kCrdKind}});
  crd.Ensure("spec") = Node::Map(
      {{"group", kind.group()},
       {"names", Node::Map({{"kind", kind.kind}, {"plural", plural}})},
       {"versions",
        Node::List({Node::Map({{"name", kube::VersionOf(kind.api_version)}, {"served", true}})})}});
  return crd;
}

}  // namespace

std::vector<ObjectRef> KindsOfSmallParts(const std::string& namespace_name) {
  return {{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding"},
          {"rbac.authorization.k8s.io/v1", "ClusterRole"},
          {"v1", "Service", namespace_name},
          {"v1", "ServiceAccount", namespace_name},
          {"v1", "ResourceQuota", namespace_name},
          {"networking.k8s.io/v1", "NetworkPolicy", namespace_name}};
}

void LearnSyncKinds(const Connection& cluster, const std::string& source_kind) {
  std::vector<Node> crds{StubCrd(RootRef(""), "kustomizations")};
  for (const auto& [kind, plural] : {std::pair(manifests::kGitRepository, "gitrepositories"),
                                     std::pair(manifests::kOciRepository, "ocirepositories"),
                                     std::pair(manifests::kBucket, "buckets")}) {
    if (kind == source_kind) crds.push_back(StubCrd(SourceRef("", kind), plural));
  }
  cluster.client.LearnKinds(crds);
}

Result<Installation> ReadInstallation(const Connection& cluster, const std::string& namespace_name,
                                      const std::string& source_kind, bool is_expected) {
  const std::string& ns = namespace_name;
  Background<std::string> cluster_id(cluster.context, [&](const Context& context) {
    return ReadClusterId(cluster.Under(context));
  });
  const auto read_inside = [&](const Context& context) {
    return ReadParts(cluster.Under(context),
                     WithSyncObjects({ControllerRef(ns, "")}, ns, source_kind));
  };
  std::optional<Background<LiveObjects>> inside;
  if (is_expected) inside.emplace(cluster.context, read_inside);
  LiveObjects live = TRY(ReadParts(cluster, {kube::CrdRef(""), NamespaceRef(ns)}));
  if (live.contains(NamespaceRef(ns))) {
    live.merge(TRY(inside ? inside->Await() : read_inside(cluster.context)));
    TRY(AddSourceOfOtherKind(cluster, ns, source_kind, live));
    TRY(AddRelabelledParts(cluster, ns, live));
  }
  Installation found = Installation::Among(live, ns);
  found.cluster_id = TRY(cluster_id.Await());
  return found;
}

Result<LiveObjects> ReadSmallParts(const Connection& cluster, const std::string& namespace_name) {
  // Every Flux in the cluster has roles, so those are selected by their instance too.
  const std::string of_instance =
      fmt::format("{},app.kubernetes.io/instance={}", kPartOfFlux, namespace_name);
  std::vector<kube::ListQuery> queries;
  for (const ObjectRef& kind : KindsOfSmallParts(namespace_name)) {
    queries.push_back({kind.api_version, kind.kind, kind.ns,
                       kind.ns.empty() ? of_instance : std::string(kPartOfFlux)});
  }
  return ListAll(cluster, queries);
}

Result<LiveObjects> ReadUsualParts(const Connection& cluster, const std::string& namespace_name,
                                   const std::string& source_kind) {
  const std::string& ns = namespace_name;
  Background<LiveObjects> small_parts(cluster.context, [&](const Context& context) {
    return ReadSmallParts(cluster.Under(context), ns);
  });
  LiveObjects live = TRY(ReadParts(
      cluster, WithSyncObjects({kube::CrdRef(""), ControllerRef(ns, ""), NamespaceRef(ns)}, ns,
                               source_kind)));
  live.merge(TRY(small_parts.Await()));
  TRY(AddSourceOfOtherKind(cluster, ns, source_kind, live));
  TRY(AddRelabelledParts(cluster, ns, live));
  return live;
}

Result<std::vector<Node>> ListFluxCrds(const Connection& cluster, Detail detail) {
  std::vector<Node> crds = TRY(ListParts(cluster, kube::CrdRef(""), detail));
  // Add-ons borrow the part-of label.
  std::erase_if(crds, [](const Node& crd) { return !IsFluxCrd(ObjectRef::Of(crd)); });
  return crds;
}

Result<LiveObjects> ReadLiveCounterparts(const Connection& cluster, std::span<const Node> built,
                                         LiveObjects known) {
  LiveObjects live;
  std::vector<ObjectRef> labelled;
  std::vector<ObjectRef> others;
  for (const Node& object : built) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (live.insert(known.extract(ref)).inserted) continue;
    (IsPartOfFlux(object) ? labelled : others).push_back(ref);
  }
  Background<LiveObjects> live_others(cluster.context, [&](const Context& context) {
    return ReadLive(cluster.Under(context), others, Detail::kWhole);
  });
  live.merge(TRY(
      WithSummary(kCannotReadCluster, ReadLive(cluster, labelled, Detail::kWhole, kPartOfFlux))));
  live.merge(TRY(WithSummary(kCannotReadCluster, live_others.Await())));
  return live;
}

Result<std::vector<Node>> ListPendingDeletions(const Connection& cluster,
                                               const Installation& installation,
                                               const ObjectRefs& dropped) {
  std::vector<Node> pending;
  if (IsTerminating(installation.namespace_object))
    pending.push_back(installation.namespace_object);
  for (const Node& metadata : installation.crds) {
    if (dropped.contains(ObjectRef::Of(metadata))) continue;
    const std::string& name = NameOf(metadata);
    const bool prunes = name.starts_with("kustomizations.") || name.starts_with("helmreleases.");
    if (!IsTerminating(metadata) && (!prunes || installation.IsRunning())) continue;
    if (IsTerminating(metadata)) pending.push_back(StubOf(ObjectRef::Of(metadata)));
    const Node crd = TRY(GetOrNull(cluster, ObjectRef::Of(metadata)));
    for (Node& object : TRY(ListObjectsOfCrd(cluster, crd))) {
      if (IsTerminating(object)) pending.push_back(std::move(object));
    }
  }
  return pending;
}

std::vector<Node> WithoutStrayNamespaces(const Connection& cluster, std::vector<Node> built) {
  cluster.client.LearnKinds(built);
  // The client does not remember that a kind is not served, and would ask again for each object.
  std::map<std::string, bool> is_cluster_scoped;
  for (Node& object : built) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (ref.ns.empty()) continue;
    const auto [kind, is_new] = is_cluster_scoped.try_emplace(ref.api_version + ref.kind);
    if (is_new) kind->second = IsClusterScoped(cluster, ref);
    if (kind->second) object.Ensure("metadata").Erase("namespace");
  }
  return built;
}

bool IsClusterScoped(const Connection& cluster, const ObjectRef& ref) {
  const Result<kube::Resource> resource =
      cluster.client.Resolve(cluster.context, ref.api_version, ref.kind);
  return resource && !resource->namespaced;
}

}  // namespace flux::cluster
