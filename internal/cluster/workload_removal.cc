#include "internal/cluster/workload_removal.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <span>

#include "internal/base/clock.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/cluster/controller_removal.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/stopped_controllers.h"
#include "internal/cluster/suspending.h"

namespace flux::cluster {
namespace {

bool IsDeployerKind(const ObjectRef& ref) {
  return ref.group().ends_with(".toolkit.fluxcd.io") &&
         (ref.kind == "Kustomization" || ref.kind == "HelmRelease");
}

// A Kustomization or a HelmRelease.
struct Deployer {
  Node object;
  std::vector<ObjectRef> inventory;  // what it would prune in this cluster
  std::vector<ObjectRef> lineage;    // itself, then each Kustomization above it
  bool is_emptied_by_us = false;     // the provider, and not its controller, deletes the inventory
};

using Deployers = std::map<ObjectRef, Deployer>;

bool PrunesHere(const Node& object) {
  return IsKustomization(object) && object["spec"]["kubeConfig"].is_null() &&
         PrunesWhenDeleted(object);
}

// Kubernetes refuses to delete these namespaces.
bool IsSystemNamespace(const ObjectRef& ref) {
  return ref.kind == "Namespace" &&
         (ref.name == "default" || ref.name == "kube-system" || ref.name == "kube-public");
}

// The live metadata of the objects in a Kustomization's inventory that may be deleted.
Result<LiveObjects> ReadPrunable(const Connection& cluster, const Node& kustomization,
                                 const Node& root) {
  const std::string flux_namespace = ObjectRef::Of(root).ns;
  LiveObjects live = TRY(ReadLive(cluster, InventoryOf(kustomization), Detail::kMetadata));
  std::erase_if(live, [&](const auto& entry) {
    const auto& [ref, object] = entry;
    return IsPartOfInstallation(object, flux_namespace, root) || IsKeptByUser(object) ||
           IsFluxCrd(ref) || AppliedBy(object) != ObjectRef::Of(kustomization) ||
           IsSystemNamespace(ref) || IsSyncObject(ref, flux_namespace) ||
           ref == NamespaceRef(flux_namespace);
  });
  return live;
}

// Is called for each Kustomization that the provider empties, and returns the version whose
// inventory counts.
using Prepare = std::function<Result<Node>(const Node& kustomization)>;

// Adds `object` and all below it to `deployers`. A HelmRelease, and a Kustomization that deploys to
// another cluster, are left for their controllers to empty.
Status Collect(const Connection& cluster, const Node& object, const Prepare& prepare,
               std::vector<ObjectRef> lineage, Deployers& deployers) {
  const ObjectRef ref = ObjectRef::Of(object);
  const bool is_root = lineage.empty();
  lineage.insert(lineage.begin(), ref);
  Deployer& deployer = deployers[ref] = {.object = object, .lineage = lineage};
  if (!is_root && (!PrunesHere(object) || IsTerminating(object))) return {};

  deployer.is_emptied_by_us = true;
  const Node prepared = TRY(prepare(object));
  const Node& root = deployers.at(lineage.back()).object;
  std::vector<ObjectRef> children;
  for (const auto& [held, live] : TRY(ReadPrunable(cluster, prepared, root))) {
    (IsDeployerKind(held) ? children : deployer.inventory).push_back(held);
  }
  for (const auto& [child, live] : TRY(ReadLive(cluster, children, Detail::kWhole))) {
    if (!deployers.contains(child)) TRY(Collect(cluster, live, prepare, lineage, deployers));
  }
  return {};
}

// The deployers that no remaining deployer depends on. A deployer depends on its parents, on what
// it or a parent names in dependsOn, and on everything below those.
std::vector<ObjectRef> FindUnneeded(const Deployers& deployers) {
  ObjectRefs parents;
  ObjectRefs dependencies;
  for (const auto& [ref, deployer] : deployers) {
    parents.insert(deployer.lineage.begin() + 1, deployer.lineage.end());
    for (const Node& entry : deployer.object["spec"]["dependsOn"].items()) {
      const std::string& ns = entry["namespace"].AsString();
      const ObjectRef needed{ref.api_version, ref.kind, ns.empty() ? ref.ns : ns,
                             entry["name"].AsString()};
      if (std::ranges::count(deployer.lineage, needed) == 0) dependencies.insert(needed);
    }
  }
  std::vector<ObjectRef> unneeded;
  std::vector<ObjectRef> childless;
  for (const auto& [ref, deployer] : deployers) {
    if (parents.contains(ref)) continue;
    childless.push_back(ref);
    const auto is_needed = [&](const ObjectRef& above) { return dependencies.contains(above); };
    if (std::ranges::none_of(deployer.lineage, is_needed)) unneeded.push_back(ref);
  }
  return unneeded.empty() ? childless : unneeded;  // a cycle has no right order
}

// Custom resources are deleted first, while the operators that serve their finalizers still run.
// CRDs come next, since deleting one deletes the objects of its kind that are in no inventory.
size_t StageOf(const ObjectRef& ref) {
  if (ref.group().contains('.') && !ref.group().ends_with(".k8s.io")) return 0;
  if (ref.kind == kCrdKind) return 1;
  return ref.kind == "Namespace" ? 3 : 2;
}

Status DeleteInStages(const Connection& cluster, std::span<const ObjectRef> refs,
                      const Unblock& unblock, StuckDeletions& stuck) {
  std::array<std::vector<ObjectRef>, 4> stages;
  for (const ObjectRef& ref : refs) stages[StageOf(ref)].push_back(ref);
  for (const std::vector<ObjectRef>& stage : stages)
    stuck.merge(TRY(DeleteAndWait(cluster, stage, unblock)));
  return {};
}

// A later deletion may have freed an object that was stuck.
Status WarnIfStillStuck(const Connection& cluster, StuckDeletions stuck) {
  std::vector<ObjectRef> refs;
  for (const auto& [ref, why] : stuck) refs.push_back(ref);
  const LiveObjects live = TRY(ReadLive(cluster, refs, Detail::kMetadata));
  std::erase_if(stuck, [&](const auto& entry) { return !live.contains(entry.first); });
  WarnOfStuckDeletions(cluster, stuck);
  return {};
}

// A controller removes no workload for an object that is suspended, or whose finalizer the provider
// has removed, as it has for the `released` ones.
void WarnOfOrphans(const Connection& cluster, const Deployers& deployers,
                   const ObjectRefs& released) {
  std::vector<std::string> names;
  for (const auto& [ref, deployer] : deployers) {
    const Node& object = deployer.object;
    const bool prunes = ref.kind == "HelmRelease" || PrunesWhenDeleted(object);
    if (prunes && !deployer.is_emptied_by_us &&
        (object["spec"]["suspend"].AsBool() || released.contains(ref))) {
      names.push_back(ref.ToString());
    }
  }
  if (names.empty()) return;
  cluster.warnings.Add(
      "Some workloads were not removed",
      fmt::format("These were suspended, or their controller was not running, so what they "
                  "deployed remains:{}\n\nRemove a Helm release with `helm uninstall`.",
                  Bullets(names)));
}

}  // namespace

Status RemoveWorkloads(const Connection& cluster, const Installation& installation) {
  if (installation.root.is_null()) return {};
  const ObjectRef root = ObjectRef::Of(installation.root);
  // A Kustomization that is not suspended would put back what the provider deletes.
  const auto suspend = [&](const Node& object) {
    return Suspend(cluster, object, installation.IsRunning());
  };
  Deployers deployers;
  TRY(Collect(cluster, installation.root, suspend, {}, deployers));
  const Deployers all = deployers;

  StuckDeletions stuck;
  ObjectRefs released;
  const Unblock unblock = [&](const Node& object, Duration waited) -> Status {
    // An emptied Kustomization needs nothing from its controller, which may be down or busy.
    const auto found = all.find(ObjectRef::Of(object));
    if (found != all.end() && found->second.is_emptied_by_us)
      return RemoveFluxFinalizers(cluster, object);
    released.merge(
        TRY(RemoveFinalizersOfStoppedControllers(cluster, installation, object, waited)));
    return {};
  };
  while (!deployers.empty()) {
    std::vector<ObjectRef> wave = FindUnneeded(deployers);
    std::vector<ObjectRef> deployed;
    for (const ObjectRef& ref : wave) {
      Log(LogLevel::kInfo, "removing what {} deployed", ref.ToString());
      const std::vector<ObjectRef> inventory = std::move(deployers.extract(ref).mapped().inventory);
      deployed.insert(deployed.end(), inventory.begin(), inventory.end());
    }
    // A Kustomization's objects are deleted before it is. Flux would delete them all at once, and a
    // run that is interrupted here still finds the inventory.
    TRY(DeleteInStages(cluster, deployed, unblock, stuck));
    std::erase(wave, root);
    TRY(DeleteAndWait(cluster, wave, unblock));
  }
  WarnOfOrphans(cluster, all, released);
  return WarnIfStillStuck(cluster, std::move(stuck));
}

Result<std::vector<kube::Action>> ListWorkloadActions(const Connection& cluster,
                                                      const Installation& installation) {
  std::vector<kube::Action> actions;
  if (installation.root.is_null()) return actions;
  Deployers deployers;
  TRY(Collect(
      cluster, installation.root, [](const Node& object) { return object; }, {}, deployers));
  for (const auto& [ref, deployer] : deployers) {
    if (deployer.is_emptied_by_us) actions.push_back({"patch", ref});
    if (ref != ObjectRef::Of(installation.root)) actions.push_back({"delete", ref});
    for (const ObjectRef& held : deployer.inventory) actions.push_back({"delete", held});
  }
  return actions;
}

}  // namespace flux::cluster
