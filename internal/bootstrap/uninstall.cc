#include "internal/bootstrap/uninstall.h"

#include <algorithm>
#include <array>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/wording.h"
#include "internal/bootstrap/workloads.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

struct Kind {
  const char* api_version;
  const char* name;
};

constexpr std::array<Kind, 4> kNamespacedParts{{{"v1", "Service"},
                                                {"v1", "ServiceAccount"},
                                                {"v1", "ResourceQuota"},
                                                {"networking.k8s.io/v1", "NetworkPolicy"}}};
constexpr std::array<Kind, 2> kClusterParts{{{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding"},
                                             {"rbac.authorization.k8s.io/v1", "ClusterRole"}}};
constexpr std::array<Kind, 5> kWorkloadKinds{{{"apps/v1", "Deployment"},
                                              {"apps/v1", "StatefulSet"},
                                              {"apps/v1", "DaemonSet"},
                                              {"batch/v1", "CronJob"},
                                              {"v1", "PersistentVolumeClaim"}}};
constexpr std::array<Kind, 2> kDataKinds{{{"v1", "Secret"}, {"v1", "ConfigMap"}}};

Result<std::vector<Node>> ListKinds(const Task& task, std::span<const Kind> kinds,
                                    const std::string& ns, std::string_view selector = "") {
  std::vector<Node> objects;
  for (const Kind& kind : kinds) {
    for (Node& object : TRY(ListOrEmpty(task, {.api_version = kind.api_version,
                                               .kind = kind.name,
                                               .ns = ns,
                                               .label_selector = std::string(selector),
                                               .metadata_only = true}))) {
      objects.push_back(std::move(object));
    }
  }
  return objects;
}

// What someone other than Flux's manifests, this bootstrap or Kubernetes put in the namespace.
Result<std::vector<std::string>> ForeignObjects(const Task& task, const Spec& spec,
                                                std::span<const Kind> kinds) {
  const std::vector<ObjectRef> secrets = ManagedSecrets(spec);
  std::vector<std::string> foreign;
  for (const Node& object : TRY(ListKinds(task, kinds, spec.namespace_name()))) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (!IsPartOfFlux(object) && !IsTerminating(object) && ref.name != "kube-root-ca.crt" &&
        std::ranges::count(secrets, ref) == 0) {
      foreign.push_back(ref.ToString());
    }
  }
  return foreign;
}

// Returns whether the namespace may go, and warns if it stays although the user did not say so.
Result<bool> NamespaceMayGo(const Task& task, const Record& record) {
  if (record.spec.keep_namespace) return false;
  const std::string& ns = record.spec.namespace_name();
  std::vector<std::string> foreign = TRY(ForeignObjects(task, record.spec, kWorkloadKinds));
  // Terraform withholds what was noted about a resource that it has tainted.
  const bool is_foreign =
      record.namespace_is_foreign || WasCreatedByOthers(TRY(GetOrNull(task, NamespaceRef(ns))));
  if (foreign.empty() && !is_foreign) return true;
  for (std::string& data : TRY(ForeignObjects(task, record.spec, kDataKinds))) {
    foreign.push_back(std::move(data));
  }
  task.Warn("The namespace is kept",
            fmt::format("Namespace {} is not deleted, because {}.{}{}", ns,
                        is_foreign ? "it was there before Flux" : "workloads run in it",
                        foreign.empty() ? "" : " It holds:", Bullets(foreign)));
  return false;
}

struct Controllers {
  std::vector<std::string> names;
  // The namespace of another Flux, which shares the CRDs; empty if there is none.
  std::string other_namespace;
};

Result<Controllers> FindControllers(const Task& task, const Spec& spec) {
  // The pods of a Deployment that an interrupted run deleted may still be running.
  std::set<std::string> names = spec.Components();
  Controllers controllers;
  for (const Node& found : TRY(ListKinds(task, {kWorkloadKinds.data(), 1}, "", kPartOfFlux))) {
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

Status PreviewUninstall(const Task& task, const Record& record) {
  if (!TRY(NamespaceMayGo(task, record))) return {};
  const std::vector<std::string> foreign = TRY(ForeignObjects(task, record.spec, kDataKinds));
  if (!foreign.empty()) {
    task.Warn("Destroying deletes objects that others made",
              fmt::format("Namespace {} will be deleted, and with it:{}\n\nTo keep them, apply "
                          "keep_namespace = true first.",
                          record.spec.namespace_name(), Bullets(foreign)));
  }
  return {};
}

}  // namespace flux::bootstrap
