#include "internal/bootstrap/installation.h"

#include <algorithm>

#include "internal/base/background.h"
#include "internal/base/parallel.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/parts.h"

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

// The root's `commonMetadata` can overwrite the label that the lists go by. Then the controllers
// and the CRDs are looked for among all Deployments and CRDs.
Status AddRelabelledParts(const Task& task, const std::string& namespace_name, LiveObjects& live) {
  const Node root = cluster::FindObject(live, cluster::RootRef(namespace_name));
  const Node& part_of = root["spec"]["commonMetadata"]["labels"]["app.kubernetes.io/part-of"];
  if (part_of.is_null() || part_of.AsString() == "flux") return {};
  for (const ObjectRef& kind : {kube::CrdRef(""), cluster::ControllerRef(namespace_name, "")}) {
    std::vector<Node> objects =
        TRY(task.cluster().List(task.context, {.api_version = kind.api_version,
                                               .kind = kind.kind,
                                               .ns = kind.ns,
                                               .metadata_only = kind.kind == cluster::kCrdKind}));
    std::erase_if(objects, [&](const Node& object) {
      return !cluster::IsPartOfInstallation(object, namespace_name, root);
    });
    Insert(std::move(objects), live);
  }
  return {};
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
    if (cluster::IsController(object) || cluster::IsInstalledController(object))
      found.controllers.push_back(object);
  }
  found.crds = WithoutAddOns(std::move(found.crds));
  return found;
}

Result<Installation> ReadInstallation(const Task& task, const std::string& namespace_name) {
  const std::string& ns = namespace_name;
  Background<std::string> cluster_id(task.context, [&](const Context& context) {
    return cluster::ReadClusterId(task.Under(context));
  });
  LiveObjects live;
  const auto read = [&](const std::vector<ObjectRef>& wanted) -> Status {
    for (std::vector<Node>& objects : TRY(ReadParts(task, wanted)))
      Insert(std::move(objects), live);
    return {};
  };
  TRY(read({kube::CrdRef(""), cluster::NamespaceRef(ns)}));
  if (live.contains(cluster::NamespaceRef(ns))) {
    TRY(read({cluster::ControllerRef(ns, ""), cluster::SourceRef(ns), cluster::RootRef(ns)}));
    TRY(AddRelabelledParts(task, ns, live));
  }
  Installation found = Installation::Among(live, ns);
  found.cluster_id = TRY(cluster_id.Await());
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
  TRY(AddRelabelledParts(task, ns, live));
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
