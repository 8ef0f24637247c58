#include "internal/cluster/part_removal.h"

#include <algorithm>
#include <array>
#include <span>

#include "internal/base/background.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/prune_protection.h"
#include "internal/cluster/suspending.h"
#include "internal/kube/object.h"
#include "internal/kube/resource.h"

namespace flux::cluster {
namespace {

// Returns the metadata of every object that has the kind and namespace of one of `kinds`, and that
// could be a part of `flux`: it has the part-of label, or the root applied it, or it is owned.
Result<LiveObjects> ListPossibleParts(const Connection& cluster, const OwnFlux& flux,
                                      std::span<const ObjectRef> kinds) {
  std::vector<kube::ListQuery> queries;
  for (const ObjectRef& kind : kinds) {
    queries.push_back(MetadataQuery(kind, kPartOfFlux));
    queries.push_back(MetadataQuery(kind, AppliedByRoot(flux.namespace_name)));
  }
  LiveObjects live = TRY(ListAll(cluster, queries));
  std::vector<ObjectRef> unseen;
  for (const ObjectRef& ref : flux.owned) {
    if (!live.contains(ref) &&
        std::ranges::count(kinds, ObjectRef{ref.api_version, ref.kind, ref.ns}) > 0)
      unseen.push_back(ref);
  }
  live.merge(TRY(ReadLive(cluster, unseen, Detail::kMetadata)));
  return live;
}

// Every configured component counts even if its Deployment is gone, since an interrupted run may
// have deleted the Deployment while its pods still run.
Result<std::vector<std::string>> FindControllers(const Connection& cluster,
                                                 manifests::StringSet names, const OwnFlux& flux) {
  for (const auto& [ref, live] :
       TRY(ListPossibleParts(cluster, flux, std::array{ControllerRef(flux.namespace_name, "")}))) {
    if (flux.HasPart(live) || IsInstalledController(live)) names.insert(ref.name);
  }
  return std::vector(names.begin(), names.end());
}

// One list brings the labelled CRDs whole. A CRD whose label was overwritten is read by name.
Result<std::vector<Node>> ReadCrds(const Connection& cluster, const OwnFlux& flux) {
  Background<std::vector<Node>> labelled(cluster.context, [&](const Context& context) {
    return ListFluxCrds(cluster.Under(context), Detail::kWhole);
  });
  const LiveObjects possible = TRY(ListPossibleParts(cluster, flux, std::array{kube::CrdRef("")}));
  std::vector<Node> crds = TRY(labelled.Await());
  for (const auto& [ref, live] : possible) {
    if (!IsFluxCrd(ref) || IsPartOfFlux(live) || !flux.HasPart(live)) continue;
    Node crd = TRY(GetOrNull(cluster, ref));
    if (!crd.is_null()) crds.push_back(std::move(crd));
  }
  return crds;
}

Result<std::vector<ObjectRef>> ListParts(const Connection& cluster, const OwnFlux& flux,
                                         bool is_shared) {
  const std::string& ns = flux.namespace_name;
  std::vector<ObjectRef> parts;
  for (const auto& [ref, live] : TRY(ListPossibleParts(cluster, flux, KindsOfSmallParts(ns)))) {
    // Two installations of an older release share the roles that have no namespace in their names.
    const bool is_ours_alone =
        ref.ns == ns || IsPartOfInstance(live, ns) || ref.name.ends_with("-" + ns);
    if (flux.HasPart(live) && (!is_shared || is_ours_alone)) parts.push_back(ref);
  }
  return parts;
}

// The other Flux may be reconciling this Flux's root Kustomization, and would prune its inventory.
// A later bootstrap in this namespace resumes it.
Status SuspendRoot(const Connection& cluster, const OwnFlux& flux, const PartRemoval& removal) {
  const Node root = TRY(GetOrNull(cluster, RootRef(flux.namespace_name)));
  if (!root.is_null()) TRY(Suspend(cluster, root, /*is_running=*/false));
  cluster.warnings.Add(
      "Flux's CRDs and namespace are kept",
      fmt::format("Another Flux runs in namespace {}, and needs the CRDs. Namespace {} "
                  "stays too, with its root Kustomization suspended.",
                  removal.other_namespace, flux.namespace_name));
  return {};
}

// The objects that the configuration added stay, as any workload does. They lose the prune label,
// so that a later Flux can manage them.
Status UnprotectWhatStays(const Connection& cluster, const OwnFlux& flux,
                          const PartRemoval& removal, const std::vector<ObjectRef>& parts) {
  const std::string& ns = flux.namespace_name;
  ObjectRefs staying = ReadOwnedList(flux.installation.root);
  std::erase_if(staying, [&](const ObjectRef& ref) {
    return std::ranges::count(parts, ref) > 0 || IsFluxGroup(ref.group()) || IsFluxCrd(ref) ||
           ref == NamespaceRef(ns) ||
           (ref.ns == ns && std::ranges::count(removal.controllers, ref.name) > 0);
  });
  const Status unprotected = RemovePruneProtection(cluster, staying);
  return FailedWith(unprotected, ErrorCode::kForbidden) ? Status() : unprotected;
}

}  // namespace

bool OwnFlux::HasPart(const Node& live) const {
  return IsPartOfInstallation(live, namespace_name, installation.root, owned);
}

Result<PartRemoval> FindPartsToRemove(const Connection& cluster, const OwnFlux& flux,
                                      manifests::StringSet components) {
  Background<std::vector<Node>> crds(cluster.context, [&](const Context& context) {
    return ReadCrds(cluster.Under(context), flux);
  });
  Background<std::vector<Node>> other_controllers(cluster.context, [&](const Context& context) {
    return ListOtherControllers(cluster.Under(context), flux.namespace_name);
  });
  PartRemoval removal;
  removal.controllers = TRY(FindControllers(cluster, std::move(components), flux));
  const std::vector<Node> others = TRY(other_controllers.Await());
  if (others.empty()) {
    removal.crds = TRY(crds.Await());
  } else {
    removal.other_namespace = ObjectRef::Of(others.front()).ns;
  }
  cluster.client.LearnKinds(removal.crds);
  return removal;
}

std::vector<kube::Action> ListRemovalActions(const OwnFlux& flux, const PartRemoval& removal,
                                             bool may_delete_namespace) {
  const std::string& ns = flux.namespace_name;
  std::vector<kube::Action> actions{{"list", {"v1", "Pod", ns}}};
  // The wait for a deletion gets the objects if they are few, and lists them if they are many.
  const auto add_deletion = [&](const ObjectRef& kind) {
    actions.insert(actions.end(), {{"get", kind}, {"list", kind}, {"delete", kind}});
  };
  add_deletion(ControllerRef(ns, ""));
  std::ranges::for_each(KindsOfSmallParts(ns), add_deletion);
  for (const ObjectRef& secret : flux.secrets) actions.push_back({"delete", secret});
  if (!removal.crds.empty()) add_deletion(kube::CrdRef(""));
  for (const Node& crd : removal.crds) {
    const std::vector<kube::Resource> served = kube::ResourcesOfCrd(crd);
    if (served.empty()) continue;
    const ObjectRef kind{served.front().ApiVersion(), served.front().kind};
    actions.insert(actions.end(), {{"list", kind}, {"patch", kind}});
  }
  if (!removal.other_namespace.empty()) {
    actions.push_back({"patch", RootRef(ns)});
  } else if (may_delete_namespace) {
    actions.push_back({"delete", NamespaceRef(ns)});
  }
  return actions;
}

Status RemoveSmallParts(const Connection& cluster, const OwnFlux& flux,
                        const PartRemoval& removal) {
  const bool is_shared = !removal.other_namespace.empty();
  if (is_shared) TRY(SuspendRoot(cluster, flux, removal));
  const std::vector<ObjectRef> parts = TRY(ListParts(cluster, flux, is_shared));
  // The Secrets are not waited for, since a role may allow deleting a Secret but not reading it.
  Background<void> secrets(cluster.context, [&](const Context& context) {
    return DeleteAll(cluster.Under(context), flux.secrets);
  });
  WarnOfStuckDeletions(cluster, TRY(DeleteAndWait(cluster, parts)));
  TRY(secrets.Await());
  return is_shared ? Status() : UnprotectWhatStays(cluster, flux, removal, parts);
}

}  // namespace flux::cluster
