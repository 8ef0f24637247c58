#include "internal/bootstrap/uninstall.h"

#include <array>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/namespace_removal.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/workloads.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

struct Controllers {
  std::vector<std::string> names;
  // The namespace of another Flux, which shares the CRDs; empty if there is none.
  std::string other_namespace;
};

Result<Controllers> FindControllers(const Task& task, const Spec& spec) {
  // The pods of a Deployment that an interrupted run deleted may still be running.
  std::set<std::string> names = spec.Components();
  Controllers controllers;
  for (const Node& found :
       TRY(ListKinds(task, std::array{Kind{"apps/v1", "Deployment"}}, "", kPartOfFlux))) {
    const ObjectRef ref = ObjectRef::Of(found);
    if (ref.ns == spec.namespace_name()) {
      names.insert(ref.name);
    } else if (ref.name == kKustomizeController) {
      controllers.other_namespace = ref.ns;
    }
  }
  controllers.names.assign(names.begin(), names.end());
  return controllers;
}

Status CheckMayUninstall(const Task& task, const Record& record) {
  const std::string& ns = record.spec.namespace_name();
  std::vector<kube::Action> actions{
      {"delete", ControllerRef(ns, "")}, {"list", {"v1", "Pod", ns}}, {"delete", kube::CrdRef("")}};
  for (const Kind& kind : kNamespacedParts) {
    actions.push_back({"delete", {kind.api_version, kind.name, ns}});
  }
  for (const Kind& kind : kClusterParts)
    actions.push_back({"delete", {kind.api_version, kind.name}});
  if (!record.spec.keep_namespace && !record.namespace_is_foreign) {
    actions.push_back({"delete", NamespaceRef(ns)});
  }
  return Titled("The Kubernetes user may not uninstall Flux",
                kube::CheckPermissions(task.context, task.cluster(), {}, actions));
}

// The order is what keeps workloads alive: a running controller prunes the inventory of every
// Kustomization that is deleted, and deleting a CRD or the namespace deletes those.
Status RemoveFromCluster(const Task& task, const Record& record) {
  const Spec& spec = record.spec;
  const std::string& ns = spec.namespace_name();
  if (spec.prune_on_destroy) TRY(RemoveWorkloads(task, TRY(ReadInstallation(task, ns))));
  const Controllers controllers = TRY(FindControllers(task, spec));
  TRY(StopControllers(task, ns, controllers.names));

  std::vector<ObjectRef> parts = ManagedSecrets(spec);
  for (const Node& part : TRY(ListKinds(task, kNamespacedParts, ns, kPartOfFlux))) {
    parts.push_back(ObjectRef::Of(part));
  }
  for (const Node& part : TRY(ListKinds(task, kClusterParts, "", kPartOfFlux))) {
    if (IsPartOfInstance(part, ns)) parts.push_back(ObjectRef::Of(part));
  }
  if (!controllers.other_namespace.empty()) {
    // That Flux may be serving our root, and would prune its inventory.
    TRY(PatchIfPresent(task, RootRef(ns), Node::Map({{"spec", Node::Map({{"suspend", true}})}})));
    task.Warn("Flux's CRDs and namespace are kept",
              fmt::format("Another Flux runs in namespace {}, and needs the CRDs. Namespace {} "
                          "stays too, with its root Kustomization suspended.",
                          controllers.other_namespace, ns));
    return DeleteAndWait(task, parts);
  }
  TRY(DeleteAndWait(task, parts));
  TRY(RemoveCrds(task, TRY(ListFluxCrds(task, Detail::kWhole))));
  if (!TRY(NamespaceMayGo(task, record))) return {};
  Log(LogLevel::kInfo, "deleting namespace {}", ns);
  return DeleteAndWait(task, std::array{NamespaceRef(ns)});
}

// The cluster may be needed to find the files, so this comes before it is touched.
Result<FileChanges> FindFilesToRemove(const Task& task, const Repository& repository,
                                      const Record& record) {
  const git::BranchTip tip = TRY(repository.ReadTip(task));
  if (!tip.exists) return {};
  const std::optional<Record> owned = TRY(LocateOwnedFiles(task, record, *tip.snapshot.files));
  if (!owned) {
    task.Warn("Flux's files are kept",
              fmt::format("The provider's URL or branch has changed since the last apply, and "
                          "branch {} holds other Flux files at this path.",
                          Quote(task.environment.git.branch)));
    return {};
  }
  FileChanges removals;
  for (const auto& [path, recorded] : owned->files) removals[path] = std::nullopt;
  return removals;
}

Status RemoveFromGit(const Task& task, const Repository& repository, FileChanges removals) {
  const git::Change change{std::move(removals), "Uninstall Flux"};
  TRY(repository.Commit(task,
                        [&](const git::BranchTip&) -> Result<git::Change> { return change; }));
  return {};
}

}  // namespace

Status Uninstall(const Task& task, const Record& record) {
  std::optional<Repository> repository;
  FileChanges removals;
  if (record.spec.delete_git_manifests && !record.spec.read_only) {
    repository = TRY(OpenRepository(task, {record.spec, &record}));
    TRY(repository->CheckWriteAccess(task));
    removals = TRY(FindFilesToRemove(task, *repository, record));
  }
  TRY(CheckMayUninstall(task, record));
  TRY(Titled("Cannot uninstall Flux", RemoveFromCluster(task, record)));
  if (!repository || removals.empty()) return {};
  return While(
      "Flux is out of the cluster, but its files are still in Git (to leave them there, "
      "apply delete_git_manifests = false first)",
      RemoveFromGit(task, *repository, std::move(removals)));
}

}  // namespace flux::bootstrap
