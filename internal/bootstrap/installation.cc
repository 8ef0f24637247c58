#include "internal/bootstrap/installation.h"

#include <algorithm>

#include "internal/base/background.h"
#include "internal/base/parallel.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/objects.h"

namespace flux::bootstrap {
namespace {

Result<std::vector<Node>> ListParts(const Task& task, const ObjectRef& kind,
                                    cluster::Detail detail) {
  return task.cluster().List(task.context, {.api_version = kind.api_version,
                                            .kind = kind.kind,
                                            .ns = kind.ns,
                                            .label_selector = std::string(cluster::kPartOfFlux),
                                            .metadata_only = detail == cluster::Detail::kMetadata});
}

// For each of `wanted`, that object or a null one; or, if it has no name, all of its kind that are
// part of Flux.
Result<std::vector<std::vector<Node>>> ReadParts(const Task& task,
                                                 const std::vector<ObjectRef>& wanted) {
  std::vector<std::vector<Node>> found(wanted.size());
  TRY(ParallelFor(wanted.size(), cluster::kParallelRequests, [&](size_t i) -> Status {
    const ObjectRef& ref = wanted[i];
    if (ref.name.empty()) {
      found[i] = TRY(ListParts(
          task, ref,
          ref.kind == cluster::kCrdKind ? cluster::Detail::kMetadata : cluster::Detail::kWhole));
    } else {
      found[i].push_back(TRY(cluster::GetOrNull(task, ref)));
    }
    return {};
  }));
  return found;
}

// Add-ons borrow the part-of label.
std::vector<Node> WithoutAddOns(std::vector<Node> crds) {
  std::erase_if(crds, [](const Node& crd) { return !cluster::IsFluxCrd(ObjectRef::Of(crd)); });
  return crds;
}

void Insert(std::vector<Node> objects, LiveObjects& live) {
  for (Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (!object.is_null()) live.emplace(ref, std::move(object));
  }
}

// As much of a CRD as says where a namespaced kind is served.
Node Defining(const ObjectRef& kind, const char* plural) {
  Node crd = Node::Map({{"apiVersion", cluster::kCrdApi}, {"kind", cluster::kCrdKind}});
  crd.Ensure("spec") = Node::Map(
      {{"group", kind.group()},
       {"names", Node::Map({{"kind", kind.kind}, {"plural", plural}})},
       {"versions",
        Node::List({Node::Map({{"name", kube::VersionOf(kind.api_version)}, {"served", true}})})}});
  return crd;
}

}  // namespace

bool Installation::IsRunning() const {
  return std::ranges::any_of(controllers, [](const Node& controller) {
    return cluster::NameOf(controller) == cluster::kKustomizeController &&
           controller["status"]["readyReplicas"].AsInt() > 0;
  });
}

LiveObjects Installation::Objects() const {
  LiveObjects live;
  Insert(crds, live);
  Insert(controllers, live);
  Insert({namespace_object, source, root}, live);
  return live;
}

Installation Installation::Among(const LiveObjects& live, const std::string& namespace_name) {
  Installation found{
      .namespace_object = cluster::FindObject(live, cluster::NamespaceRef(namespace_name)),
      .source = cluster::FindObject(live, cluster::SourceRef(namespace_name)),
      .root = cluster::FindObject(live, cluster::RootRef(namespace_name))};
  for (const auto& [ref, object] : live) {
    if (kube::IsCrd(object)) found.crds.push_back(object);
    if (cluster::IsController(object)) found.controllers.push_back(object);
  }
  found.crds = WithoutAddOns(std::move(found.crds));
  return found;
}

Result<Installation> ReadInstallation(const Task& task, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  Installation found;
  Background<std::string> cluster_id(task.context, [&](const Context& context) {
    return cluster::ReadClusterId(task.Under(context));
  });
  auto parts = TRY(ReadParts(task, {kube::CrdRef(""), cluster::NamespaceRef(ns)}));
  found.cluster_id = TRY(cluster_id.Await());
  found.crds = WithoutAddOns(std::move(parts[0]));
  found.namespace_object = std::move(parts[1][0]);
  if (found.namespace_object.is_null()) return found;
  parts = TRY(ReadParts(
      task, {cluster::ControllerRef(ns, ""), cluster::SourceRef(ns), cluster::RootRef(ns)}));
  found.controllers = std::move(parts[0]);
  found.source = std::move(parts[1][0]);
  found.root = std::move(parts[2][0]);
  return found;
}

Result<LiveObjects> ReadUsualParts(const Task& task, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  std::vector<ObjectRef> wanted{kube::CrdRef(""), cluster::ControllerRef(ns, ""),
                                cluster::NamespaceRef(ns), cluster::SourceRef(ns),
                                cluster::RootRef(ns)};
  for (const cluster::Kind& kind : kClusterParts) wanted.push_back({kind.api_version, kind.name});
  for (const cluster::Kind& kind : kNamespacedParts)
    wanted.push_back({kind.api_version, kind.name, ns});
  LiveObjects live;
  for (std::vector<Node>& objects : TRY(ReadParts(task, wanted))) Insert(std::move(objects), live);
  return live;
}

Result<std::vector<Node>> ListFluxCrds(const Task& task, cluster::Detail detail) {
  return WithoutAddOns(TRY(ListParts(task, kube::CrdRef(""), detail)));
}

void LearnSyncKinds(const Task& task) {
  task.cluster().LearnKinds(std::array{Defining(cluster::SourceRef(""), "gitrepositories"),
                                       Defining(cluster::RootRef(""), "kustomizations")});
}

}  // namespace flux::bootstrap
