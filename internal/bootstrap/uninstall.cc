#include "internal/bootstrap/uninstall.h"

#include <algorithm>
#include <array>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/namespace_removal.h"
#include "internal/bootstrap/neighbours.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/workloads.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/marking.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

using checks::Standing;

// A Flux that is ours to uninstall.
struct Target {
  Installation installation;
  Recognition recognition;
  std::vector<ObjectRef> secrets;  // those that we wrote
  ObjectRefs owned;                // these, and the marked objects
};

bool RemovesFiles(const Spec& spec) { return spec.delete_git_manifests && !spec.read_only; }

Result<Recognition> RecognizeForDestroy(const Task& task, const Record& record,
                                        const Installation& installation,
                                        const UninstallOptions& options) {
  // Only Git can show a patch that it owns, and only state with no cluster on record needs that.
  Result<git::BranchTip> tip = Fail(ErrorCode::kNotFound, "Git was not read");
  if ((record.provenance.identity.cluster_id.empty() || installation.cluster_id.empty()) &&
      !installation.root.is_null()) {
    tip = TRY(OpenRepository(task, {record.spec, &record})).ReadTip(task);
  }
  Recognition recognition = TRY(Recognize(task, record.spec, &record, installation, nullptr,
                                          tip ? tip->snapshot.files.get() : nullptr));
  const checks::FoundFlux& found = recognition.found;
  if (!options.drift_of_tainted || !found.manager.empty()) return recognition;
  for (const Standing seen : {Standing::kTakenOver, Standing::kSamePlace}) {
    if (std::ranges::count(*options.drift_of_tainted, checks::Describe(seen, found)) > 0)
      recognition.standing = seen;
  }
  return recognition;
}

// Nothing, with a warning, if the cluster and Git are to be left alone.
Result<std::optional<Target>> FindTarget(const Task& task, const Record& record,
                                         const UninstallOptions& options) {
  LearnSyncKinds(task);
  Target target{
      TRY(Titled(kCannotReadCluster, ReadInstallation(task, record.spec.namespace_name())))};
  target.recognition = TRY(
      Titled(kCannotReadCluster, RecognizeForDestroy(task, record, target.installation, options)));
  const std::string why_not =
      TRY(checks::CheckMayDestroy(target.recognition.standing, target.recognition.found));
  if (!why_not.empty()) {
    task.Warn("Nothing was uninstalled",
              why_not + ". The resource is forgotten, and the cluster and Git stay as they are.");
    return std::nullopt;
  }
  Spec spec = record.spec;
  if (TRY(SecretIsForeign(task, record))) spec.manage_source_secret = false;
  target.secrets = ManagedSecrets(spec);
  target.owned = cluster::ListedAsOwned(target.installation.root);
  target.owned.insert(target.secrets.begin(), target.secrets.end());
  return target;
}

Status CheckMayUninstall(const Task& task, const Record& record) {
  const std::string& ns = record.spec.namespace_name();
  std::vector<kube::Action> actions{{"delete", cluster::ControllerRef(ns, "")},
                                    {"list", {"v1", "Pod", ns}},
                                    {"delete", kube::CrdRef("")}};
  for (const cluster::Kind& kind : kNamespacedParts) {
    actions.push_back({"delete", {kind.api_version, kind.name, ns}});
  }
  for (const cluster::Kind& kind : kClusterParts)
    actions.push_back({"delete", {kind.api_version, kind.name}});
  if (!record.spec.keep_namespace && !record.provenance.namespace_is_foreign) {
    actions.push_back({"delete", cluster::NamespaceRef(ns)});
  }
  return Titled("The Kubernetes user may not uninstall Flux",
                kube::CheckPermissions(task.context, task.cluster(), {}, actions));
}

// Claims and marks are no reason to stop a user who may delete but not patch.
Status UnlessForbidden(Status status) {
  return FailedWith(status, ErrorCode::kForbidden) ? Status() : status;
}

// A create of the same Flux then waits for us. If one has come first, this fails with kConflict.
Status AnnounceUninstall(const Task& task, const Target& target) {
  if (target.installation.namespace_object.is_null()) return {};
  const checks::FoundFlux& found = target.recognition.found;
  cluster::Claim claim = found.claim;
  claim.owner = target.recognition.identity.owner;
  claim.uninstalling_until =
      found.now + std::chrono::ceil<std::chrono::seconds>(
                      std::min<Duration>(task.context.Remaining(), std::chrono::hours(1)))
                      .count();
  return UnlessForbidden(cluster::SwapClaim(
      task, found.namespace_name, target.installation.namespace_object, found.claim, claim));
}

// The order is what keeps workloads alive: a running controller prunes the inventory of every
// Kustomization that is deleted, and deleting a CRD or the namespace deletes those. Returns whether
// another Flux shares the CRDs.
Result<bool> RemoveFromCluster(const Task& task, const Spec& spec, const Target& target) {
  const std::string& ns = spec.namespace_name();
  if (spec.prune_on_destroy) TRY(RemoveWorkloads(task, target.installation));
  // Add-ons borrow the part-of label.
  const auto is_ours = [&](const Node& part) {
    return cluster::IsPartOfInstance(part, ns) || target.owned.contains(ObjectRef::Of(part));
  };
  // The pods of a Deployment that an interrupted run deleted may still be running.
  std::set<std::string> controllers = spec.Components();
  for (const Node& controller : target.installation.controllers) {
    if (is_ours(controller) || cluster::IsFluxComponent(controller))
      controllers.insert(cluster::NameOf(controller));
  }
  const std::vector<Node> others = TRY(cluster::ListOtherControllers(task, ns));
  TRY(StopControllers(task, ns, {controllers.begin(), controllers.end()}));

  std::vector<ObjectRef> parts = target.secrets;
  for (const Node& part :
       TRY(cluster::ListKinds(task, kNamespacedParts, ns, cluster::kPartOfFlux))) {
    if (is_ours(part)) parts.push_back(ObjectRef::Of(part));
  }
  for (const Node& part : TRY(cluster::ListKinds(task, kClusterParts, "", cluster::kPartOfFlux))) {
    // Two installations in one cluster share some roles.
    if (others.empty() ? is_ours(part) : cluster::IsPartOfInstance(part, ns))
      parts.push_back(ObjectRef::Of(part));
  }
  if (!others.empty()) {
    // That Flux may be serving our root, and would prune its inventory.
    TRY(cluster::PatchIfPresent(task, cluster::RootRef(ns),
                                Node::Map({{"spec", Node::Map({{"suspend", true}})}})));
    task.Warn("Flux's CRDs and namespace are kept",
              fmt::format("Another Flux runs in namespace {}, and needs the CRDs. Namespace {} "
                          "stays too, with its root Kustomization suspended.",
                          ObjectRef::Of(others.front()).ns, ns));
  }
  TRY(DeleteAndWait(task, parts));

  // What the configuration added stays as any workload does, for a later Flux to manage.
  ObjectRefs staying = target.owned;
  std::erase_if(staying, [&](const ObjectRef& ref) {
    return std::ranges::count(parts, ref) > 0 || cluster::IsFluxGroup(ref.group()) ||
           cluster::IsFluxCrd(ref) || ref == cluster::NamespaceRef(ns) ||
           (ref.ns == ns && controllers.contains(ref.name));
  });
  if (others.empty()) {
    TRY(UnlessForbidden(cluster::Unmark(task, staying)));
    TRY(RemoveCrds(task, TRY(ListFluxCrds(task, cluster::Detail::kWhole))));
  }
  return !others.empty();
}

// The root may be needed to find the files, so this comes before the cluster is touched.
Result<FileChanges> FindFilesToRemove(const Task& task, const Repository& repository, Record record,
                                      const Installation& installation) {
  const git::BranchTip tip = TRY(repository.ReadTip(task));
  if (!tip.exists) return {};
  const git::Snapshot& commit = tip.snapshot;
  record.provenance = TRY(WithLastAddress(record, installation.source));
  const std::optional<Record> owned =
      TRY(LocateOwnedFiles(record, installation.root, *commit.files));
  if (!owned) {
    task.Warn("Flux's files are kept",
              fmt::format("The provider's URL or branch has changed since the last apply, and "
                          "branch {} holds other Flux files at this path.",
                          Quote(task.environment.git.branch)));
    return {};
  }
  FileChanges removals = TRY(RemovalsOf(*owned, *commit.files));
  const FilesSpec& files = owned->spec.files;
  const auto build = TRY(IfItBuilds(BuildFlux(task.context, task.sources(), *commit.files, files)));
  if (!build) return removals;
  ObjectRefs marked = OwnedObjects(*build, TRY(UneditedPaths(*owned, *commit.files)));
  marked.merge(cluster::ListedAsOwned(installation.root));
  const ObjectRefs stranded =
      TRY(FindStranded(task, *build, marked, commit, WithChanges(commit, removals)));
  if (stranded.empty()) return removals;
  WarnOfStranded(task, TRY(PathsOf(files)).directory, stranded);
  return {};
}

Status RemoveFromGit(const Task& task, const Repository& repository, const FileChanges& removals,
                     const UninstallOptions& options) {
  const auto decide = [&](const git::BranchTip&) -> Result<git::Change> {
    const bool are_wanted = options.files_are_wanted && options.files_are_wanted();
    return git::Change{are_wanted ? FileChanges() : removals, "Uninstall Flux"};
  };
  TRY(
      While("Flux is out of the cluster, but its files are still in Git (to leave them there, "
            "apply delete_git_manifests = false first)",
            repository.Commit(task, decide)));
  return {};
}

// The namespace holds the claim, so it goes last.
Status RemoveNamespace(const Task& task, const Record& record, const Target& target,
                       bool is_shared) {
  const std::string& ns = record.spec.namespace_name();
  if (!is_shared && TRY(NamespaceMayGo(task, record, target.owned))) {
    Log(LogLevel::kInfo, "deleting namespace {}", ns);
    return DeleteAndWait(task, std::array{cluster::NamespaceRef(ns)});
  }
  TRY(UnlessForbidden(cluster::Unmark(task, {cluster::NamespaceRef(ns)})));
  return UnlessForbidden(cluster::ReplaceOwnClaim(task, ns, target.recognition.identity.owner, {}));
}

}  // namespace

Status Uninstall(const Task& task, const Record& record, const UninstallOptions& options) {
  constexpr std::string_view kCannotUninstall = "Cannot uninstall Flux";
  std::optional<Target> target;
  std::optional<Repository> repository;
  FileChanges removals;
  TRY(Retry(task.context, {.max_attempts = 3, .retryable = cluster::IsConflict}, [&]() -> Status {
    target = TRY(FindTarget(task, record, options));
    if (!target) return {};
    if (RemovesFiles(record.spec)) {
      repository = TRY(OpenRepository(task, {record.spec, &record}));
      TRY(repository->CheckWriteAccess(task));
      removals = TRY(FindFilesToRemove(task, *repository, record, target->installation));
    }
    TRY(CheckMayUninstall(task, record));
    return Titled(kCannotUninstall, AnnounceUninstall(task, *target));
  }));
  if (!target) return {};

  const auto remove = [&]() -> Status {
    const bool is_shared =
        TRY(Titled(kCannotUninstall, RemoveFromCluster(task, record.spec, *target)));
    if (!removals.empty()) TRY(RemoveFromGit(task, *repository, removals, options));
    return Titled(kCannotUninstall, RemoveNamespace(task, record, *target, is_shared));
  };
  Status removed = remove();
  if (removed) return {};
  cluster::Claim claim = target->recognition.found.claim;
  claim.uninstalling_until = 0;
  // If this fails too, the announcement runs out by itself.
  std::ignore = cluster::ReplaceOwnClaim(ForCleanUp(task), record.spec.namespace_name(),
                                         target->recognition.identity.owner, claim);
  return removed;
}

Result<bool> PreviewUninstall(const Task& task, const Record& record) {
  const std::optional<Target> target = TRY(FindTarget(task, record, {}));
  if (target) TRY(NamespaceMayGo(task, record, target->owned));
  return target.has_value();
}

}  // namespace flux::bootstrap
