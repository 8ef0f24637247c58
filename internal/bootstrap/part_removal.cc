#include "internal/bootstrap/part_removal.h"

#include <algorithm>
#include <array>

#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/workloads.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_protection.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

// The pods of a Deployment that an interrupted run deleted may still be running, so every
// configured component counts.
Result<std::vector<std::string>> FindControllers(const Task& task, const Spec& spec,
                                                 const OwnFlux& flux) {
  manifests::StringSet names = spec.Components();
  for (const Node& live : TRY(cluster::ListKinds(
           task, std::array{cluster::Kind{"apps/v1", "Deployment"}}, flux.namespace_name))) {
    if (flux.HasPart(live) || cluster::IsInstalledController(live))
      names.insert(cluster::NameOf(live));
  }
  return std::vector(names.begin(), names.end());
}

// One list brings the labelled CRDs whole. Those whose label was overwritten are read by name.
Result<std::vector<Node>> ReadCrds(const Task& task, const OwnFlux& flux) {
  std::vector<Node> crds = TRY(ListFluxCrds(task, cluster::Detail::kWhole));
  const ObjectRef kind = kube::CrdRef("");
  for (const Node& live : TRY(cluster::ListOrEmpty(
           task, {.api_version = kind.api_version, .kind = kind.kind, .metadata_only = true}))) {
    const ObjectRef ref = ObjectRef::Of(live);
    if (!cluster::IsFluxCrd(ref) || cluster::IsPartOfFlux(live) || !flux.HasPart(live)) continue;
    Node crd = TRY(cluster::GetOrNull(task, ref));
    if (!crd.is_null()) crds.push_back(std::move(crd));
  }
  return crds;
}

std::vector<kube::Action> ListActions(const Record& record, const OwnFlux& flux,
                                      const PartRemoval& removal) {
  const std::string& ns = flux.namespace_name;
  std::vector<kube::Action> actions{{"list", {"v1", "Pod", ns}}};
  // A wait reads a few objects by name, and lists many.
  const auto add_deletion = [&](const ObjectRef& kind) {
    actions.insert(actions.end(), {{"get", kind}, {"list", kind}, {"delete", kind}});
  };
  add_deletion(cluster::ControllerRef(ns, ""));
  for (const cluster::Kind& kind : kNamespacedParts)
    add_deletion({kind.api_version, kind.name, ns});
  for (const cluster::Kind& kind : kClusterParts) add_deletion({kind.api_version, kind.name});
  for (const ObjectRef& secret : flux.secrets) actions.push_back({"delete", secret});
  if (!removal.crds.empty()) add_deletion(kube::CrdRef(""));
  for (const Node& crd : removal.crds) {
    const std::vector<kube::Resource> served = kube::ResourcesOfCrd(crd);
    if (served.empty()) continue;
    const ObjectRef kind{served.front().ApiVersion(), served.front().kind};
    actions.insert(actions.end(), {{"list", kind}, {"patch", kind}});
  }
  if (!removal.other_namespace.empty()) {
    actions.push_back({"patch", cluster::RootRef(ns)});
  } else if (!record.spec.keep_namespace && !record.provenance.namespace_is_foreign) {
    actions.push_back({"delete", cluster::NamespaceRef(ns)});
  }
  return actions;
}

Result<std::vector<ObjectRef>> ListParts(const Task& task, const OwnFlux& flux, bool is_shared) {
  const std::string& ns = flux.namespace_name;
  std::vector<ObjectRef> parts;
  for (const Node& live : TRY(cluster::ListKinds(task, kClusterParts, ""))) {
    // Two installations of an older release share the roles that have no namespace in their names.
    const bool is_ours_alone =
        cluster::IsPartOfInstance(live, ns) || cluster::NameOf(live).ends_with("-" + ns);
    if (flux.HasPart(live) && (!is_shared || is_ours_alone)) parts.push_back(ObjectRef::Of(live));
  }
  for (const Node& live : TRY(cluster::ListKinds(task, kNamespacedParts, ns))) {
    if (flux.HasPart(live)) parts.push_back(ObjectRef::Of(live));
  }
  return parts;
}

// The other Flux may be serving our root, and would prune its inventory. A later apply releases the
// hold.
Status SuspendRoot(const Task& task, const OwnFlux& flux, const PartRemoval& removal) {
  const Node root = TRY(cluster::GetOrNull(task, cluster::RootRef(flux.namespace_name)));
  if (!root.is_null()) TRY(Hold(task, root, /*is_running=*/false));
  task.Warn("Flux's CRDs and namespace are kept",
            fmt::format("Another Flux runs in namespace {}, and needs the CRDs. Namespace {} "
                        "stays too, with its root Kustomization suspended.",
                        removal.other_namespace, flux.namespace_name));
  return {};
}

// What the configuration added stays as any workload does, for a later Flux to manage.
Status UnmarkWhatStays(const Task& task, const OwnFlux& flux, const PartRemoval& removal,
                       const std::vector<ObjectRef>& parts) {
  const std::string& ns = flux.namespace_name;
  ObjectRefs staying = cluster::ListedAsOwned(flux.installation.root);
  std::erase_if(staying, [&](const ObjectRef& ref) {
    return std::ranges::count(parts, ref) > 0 || cluster::IsFluxGroup(ref.group()) ||
           cluster::IsFluxCrd(ref) || ref == cluster::NamespaceRef(ns) ||
           (ref.ns == ns && std::ranges::count(removal.controllers, ref.name) > 0);
  });
  const Status unmarked = cluster::RemovePruneProtection(task, staying);
  return FailedWith(unmarked, ErrorCode::kForbidden) ? Status() : unmarked;
}

}  // namespace

bool OwnFlux::HasPart(const Node& live) const {
  return cluster::IsPartOfInstallation(live, namespace_name, installation.root, owned);
}

Result<PartRemoval> PreparePartRemoval(const Task& task, const Record& record,
                                       const OwnFlux& flux) {
  PartRemoval removal;
  removal.controllers = TRY(FindControllers(task, record.spec, flux));
  const std::vector<Node> others = TRY(cluster::ListOtherControllers(task, flux.namespace_name));
  if (others.empty()) {
    removal.crds = TRY(ReadCrds(task, flux));
  } else {
    removal.other_namespace = ObjectRef::Of(others.front()).ns;
  }
  task.cluster().LearnKinds(removal.crds);

  std::vector<kube::Action> actions = ListActions(record, flux, removal);
  if (record.spec.prune_on_destroy) {
    for (kube::Action& action : TRY(ListWorkloadActions(task, flux.installation)))
      actions.push_back(std::move(action));
  }
  TRY(kube::CheckPermissions(task.context, task.cluster(), {}, actions));
  return removal;
}

Status RemoveParts(const Task& task, const OwnFlux& flux, const PartRemoval& removal) {
  const bool is_shared = !removal.other_namespace.empty();
  if (is_shared) TRY(SuspendRoot(task, flux, removal));
  const std::vector<ObjectRef> parts = TRY(ListParts(task, flux, is_shared));
  WarnOfStuckDeletions(task, TRY(DeleteAndWait(task, parts)));
  // Nothing depends on their being gone, and a role may allow deleting a Secret but not reading it.
  for (const ObjectRef& secret : flux.secrets) TRY(cluster::DeleteIfPresent(task, secret));
  return is_shared ? Status() : UnmarkWhatStays(task, flux, removal, parts);
}

}  // namespace flux::bootstrap
