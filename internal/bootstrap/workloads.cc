#include "internal/bootstrap/workloads.h"

#include <algorithm>
#include <array>

#include "internal/base/log.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/removal.h"
#include "internal/cluster/marks.h"
#include "internal/cluster/objects.h"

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
Result<LiveObjects> ReadPrunable(const Task& task, const Node& kustomization,
                                 const std::string& flux_namespace) {
  LiveObjects live =
      TRY(cluster::ReadLive(task, cluster::InventoryOf(kustomization), cluster::Detail::kMetadata));
  std::erase_if(live, [&](const auto& entry) {
    const auto& [ref, object] = entry;
    return cluster::IsPartOfInstance(object, flux_namespace) || cluster::IsKeptByUser(object) ||
           cluster::IsFluxCrd(ref) || cluster::AppliedBy(object) != ObjectRef::Of(kustomization) ||
           IsSystemNamespace(ref) || ref == cluster::SourceRef(flux_namespace) ||
           ref == cluster::RootRef(flux_namespace) || ref == cluster::NamespaceRef(flux_namespace);
  });
  return live;
}

// A Kustomization would put back what we delete, so it is suspended. A HelmRelease, and a
// Kustomization of another cluster, are left for their controllers to empty.
Status Collect(const Task& task, const Node& object, bool is_running,
               std::vector<ObjectRef> lineage, Deployers& deployers) {
  const ObjectRef ref = ObjectRef::Of(object);
  const bool is_root = lineage.empty();
  lineage.insert(lineage.begin(), ref);
  Deployer& deployer = deployers[ref] = {.object = object, .lineage = lineage};
  if (!is_root && (!PrunesHere(object) || cluster::IsTerminating(object))) return {};

  const Node suspended = TRY(Hold(task, object, is_running));
  std::vector<ObjectRef> children;
  for (const auto& [held, live] : TRY(ReadPrunable(task, suspended, lineage.back().ns))) {
    (IsDeployerKind(held) ? children : deployer.inventory).push_back(held);
  }
  for (const auto& [child, live] :
       TRY(cluster::ReadLive(task, children, cluster::Detail::kWhole))) {
    if (!deployers.contains(child)) TRY(Collect(task, live, is_running, lineage, deployers));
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

// Custom resources go first, while whatever serves their finalizers is still there.
Status DeleteInStages(const Task& task, std::span<const ObjectRef> refs) {
  std::array<std::vector<ObjectRef>, 3> stages;
  for (const ObjectRef& ref : refs) {
    const bool is_container = ref.kind == "Namespace" || ref.kind == cluster::kCrdKind;
    const bool is_custom = ref.group().contains('.') && !ref.group().ends_with(".k8s.io");
    stages[is_container ? 2 : is_custom ? 0 : 1].push_back(ref);
  }
  for (const std::vector<ObjectRef>& stage : stages) TRY(DeleteAndWait(task, stage));
  return {};
}

}  // namespace

Status RemoveWorkloads(const Task& task, const Installation& installation) {
  if (installation.root.is_null()) return {};
  const ObjectRef root = ObjectRef::Of(installation.root);
  Deployers deployers;
  TRY(Collect(task, installation.root, installation.IsRunning(), {}, deployers));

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
    TRY(DeleteInStages(task, deployed));
    std::erase(wave, root);
    TRY(DeleteAndWait(task, wave));
  }
  return {};
}

}  // namespace flux::bootstrap
