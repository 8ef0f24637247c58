#include "internal/bootstrap/workloads.h"

#include <algorithm>
#include <array>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/stopped_controllers.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"

namespace flux::bootstrap {
namespace {

bool IsDeployerKind(const ObjectRef& ref) {
  return ref.group().ends_with(".toolkit.fluxcd.io") &&
         (ref.kind == "Kustomization" || ref.kind == "HelmRelease");
}

// A Kustomization or a HelmRelease.
struct Deployer {
  Node object;
  std::vector<ObjectRef> inventory;  // in this cluster, and pruned with it
  std::vector<ObjectRef> lineage;    // itself, then each Kustomization above it
  bool is_emptied_by_us = false;     // rather than by its controller
};
using Deployers = std::map<ObjectRef, Deployer>;

bool PrunesHere(const Node& object) {
  return cluster::IsKustomization(object) && object["spec"]["kubeConfig"].is_null() &&
         cluster::PrunesWhenDeleted(object);
}

// Kubernetes refuses to delete these.
bool IsSystemNamespace(const ObjectRef& ref) {
  return ref.kind == "Namespace" &&
         (ref.name == "default" || ref.name == "kube-system" || ref.name == "kube-public");
}

// The inventory's objects that may be deleted, as they are now.
Result<LiveObjects> ReadPrunable(const Task& task, const Node& kustomization, const Node& root) {
  const std::string flux_namespace = ObjectRef::Of(root).ns;
  LiveObjects live =
      TRY(cluster::ReadLive(task, cluster::InventoryOf(kustomization), cluster::Detail::kMetadata));
  std::erase_if(live, [&](const auto& entry) {
    const auto& [ref, object] = entry;
    return cluster::IsPartOfInstallation(object, flux_namespace, root) ||
           cluster::IsKeptByUser(object) || cluster::IsFluxCrd(ref) ||
           cluster::AppliedBy(object) != ObjectRef::Of(kustomization) || IsSystemNamespace(ref) ||
           ref == cluster::SourceRef(flux_namespace) || ref == cluster::RootRef(flux_namespace) ||
           ref == cluster::NamespaceRef(flux_namespace);
  });
  return live;
}

// Is given each Kustomization that we empty, and returns it as it is to be read.
using Prepare = std::function<Result<Node>(const Node& kustomization)>;

// A HelmRelease, and a Kustomization of another cluster, are left for their controllers to empty.
Status Collect(const Task& task, const Node& object, const Prepare& prepare,
               std::vector<ObjectRef> lineage, Deployers& deployers) {
  const ObjectRef ref = ObjectRef::Of(object);
  const bool is_root = lineage.empty();
  lineage.insert(lineage.begin(), ref);
  Deployer& deployer = deployers[ref] = {.object = object, .lineage = lineage};
  if (!is_root && (!PrunesHere(object) || cluster::IsTerminating(object))) return {};

  deployer.is_emptied_by_us = true;
  const Node prepared = TRY(prepare(object));
  const Node& root = deployers.at(lineage.back()).object;
  std::vector<ObjectRef> children;
  for (const auto& [held, live] : TRY(ReadPrunable(task, prepared, root))) {
    (IsDeployerKind(held) ? children : deployer.inventory).push_back(held);
  }
  for (const auto& [child, live] :
       TRY(cluster::ReadLive(task, children, cluster::Detail::kWhole))) {
    if (!deployers.contains(child)) TRY(Collect(task, live, prepare, lineage, deployers));
  }
  return {};
}

// Those that nothing left needs. One that depends on another, itself or through a Kustomization
// above it, needs that one and all below it; and each needs those above it.
std::vector<ObjectRef> Unneeded(const Deployers& deployers) {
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

// Custom resources go first, while whatever serves their finalizers is still there. So do CRDs,
// since deleting one deletes the objects of its kind that are in no inventory.
size_t StageOf(const ObjectRef& ref) {
  if (ref.group().contains('.') && !ref.group().ends_with(".k8s.io")) return 0;
  if (ref.kind == cluster::kCrdKind) return 1;
  return ref.kind == "Namespace" ? 3 : 2;
}

Status DeleteInStages(const Task& task, std::span<const ObjectRef> refs, const Unblock& unblock,
                      StuckDeletions& stuck) {
  std::array<std::vector<ObjectRef>, 4> stages;
  for (const ObjectRef& ref : refs) stages[StageOf(ref)].push_back(ref);
  for (const std::vector<ObjectRef>& stage : stages)
    stuck.merge(TRY(DeleteAndWait(task, stage, unblock)));
  return {};
}

// A later deletion may have freed an object that was stuck.
Status WarnIfStillStuck(const Task& task, StuckDeletions stuck) {
  std::vector<ObjectRef> refs;
  for (const auto& [ref, why] : stuck) refs.push_back(ref);
  const LiveObjects live = TRY(cluster::ReadLive(task, refs, cluster::Detail::kMetadata));
  std::erase_if(stuck, [&](const auto& entry) { return !live.contains(entry.first); });
  WarnOfStuckDeletions(task, stuck);
  return {};
}

// A controller removes nothing for an object that is suspended, or that was `released` without it.
void WarnOfOrphans(const Task& task, const Deployers& deployers, const ObjectRefs& released) {
  std::vector<std::string> names;
  for (const auto& [ref, deployer] : deployers) {
    const Node& object = deployer.object;
    const bool prunes = ref.kind == "HelmRelease" || cluster::PrunesWhenDeleted(object);
    if (prunes && !deployer.is_emptied_by_us &&
        (object["spec"]["suspend"].AsBool() || released.contains(ref))) {
      names.push_back(ref.ToString());
    }
  }
  if (names.empty()) return;
  task.Warn("Some workloads were not removed",
            fmt::format("These were suspended, or their controller was not running, so what they "
                        "deployed remains:{}\n\nRemove a Helm release with `helm uninstall`.",
                        Bullets(names)));
}

}  // namespace

Result<std::vector<kube::Action>> ListWorkloadActions(const Task& task,
                                                      const Installation& installation) {
  std::vector<kube::Action> actions;
  if (installation.root.is_null()) return actions;
  Deployers deployers;
  TRY(Collect(task, installation.root, [](const Node& object) { return object; }, {}, deployers));
  for (const auto& [ref, deployer] : deployers) {
    if (deployer.is_emptied_by_us) actions.push_back({"patch", ref});
    if (ref != ObjectRef::Of(installation.root)) actions.push_back({"delete", ref});
    for (const ObjectRef& held : deployer.inventory) actions.push_back({"delete", held});
  }
  return actions;
}

Status RemoveWorkloads(const Task& task, const Installation& installation) {
  if (installation.root.is_null()) return {};
  const ObjectRef root = ObjectRef::Of(installation.root);
  // A Kustomization would put back what we delete.
  const auto suspend = [&](const Node& object) {
    return Hold(task, object, installation.IsRunning());
  };
  Deployers deployers;
  TRY(Collect(task, installation.root, suspend, {}, deployers));
  const Deployers all = deployers;

  StuckDeletions stuck;
  ObjectRefs released;
  const Unblock unblock = [&](const Node& object, Duration waited) {
    // No controller has anything left to do for it, so one that is down or busy is not waited for.
    const auto found = all.find(ObjectRef::Of(object));
    if (found != all.end() && found->second.is_emptied_by_us)
      return RemoveFluxFinalizers(task, object);
    return ReleaseFromStoppedControllers(task, installation, object, waited, released);
  };
  while (!deployers.empty()) {
    std::vector<ObjectRef> wave = Unneeded(deployers);
    std::vector<ObjectRef> deployed;
    for (const ObjectRef& ref : wave) {
      Log(LogLevel::kInfo, "removing what {} deployed", ref.ToString());
      const std::vector<ObjectRef> inventory = std::move(deployers.extract(ref).mapped().inventory);
      deployed.insert(deployed.end(), inventory.begin(), inventory.end());
    }
    // A Kustomization's objects go before it does: Flux would delete them all at once, and a run
    // that is interrupted here still finds the inventory.
    TRY(DeleteInStages(task, deployed, unblock, stuck));
    std::erase(wave, root);
    TRY(DeleteAndWait(task, wave, unblock));
  }
  WarnOfOrphans(task, all, released);
  return WarnIfStillStuck(task, std::move(stuck));
}

}  // namespace flux::bootstrap
