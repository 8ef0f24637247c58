#include "internal/lifecycle/uninstall.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "internal/base/background.h"
#include "internal/base/clock.h"
#include "internal/base/file_view.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"
#include "internal/cluster/controller_removal.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/namespace_removal.h"
#include "internal/cluster/part_removal.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/prune_protection.h"
#include "internal/cluster/workload_removal.h"
#include "internal/delivery/delivery.h"
#include "internal/delivery/owned_files.h"
#include "internal/kube/permissions.h"
#include "internal/lifecycle/open_request.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/read_ahead.h"
#include "internal/lifecycle/secrets.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/options.h"
#include "internal/manifests/paths.h"
#include "internal/manifests/record_recovery.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {
namespace {

constexpr std::string_view kCannotUninstall = "Cannot uninstall Flux";

struct Target {
  cluster::OwnFlux flux;
  Recognition recognition;
};

struct GitForRemoval {
  std::optional<source::Repository> repository;  // absent if the destroy has no use for Git
  std::optional<source::Branch> branch;          // absent if it keeps the files
};

struct FileRemoval {
  std::optional<source::Repository> repository;  // absent if the destroy has no use for Git
  FileChanges changes;
  std::string cluster_id;
};

// A destroy that has passed its checks.
struct CheckedUninstall : Target {
  FileRemoval files;
  cluster::PartRemoval parts;
};

// In the order that the steps are taken.
enum class Step : uint8_t { kChecks, kWorkloads, kControllers, kParts, kCrds, kFiles, kNamespace };

Result<Recognition> RecognizeForDestroy(const Operation& operation, const PriorState& prior,
                                        const cluster::Installation& installation,
                                        const UninstallOptions& options) {
  // Without a cluster ID, the Flux is recognised by what it follows, which a patch in Git may
  // decide.
  std::shared_ptr<const FileView> tip;
  if ((prior.record.identity.cluster_id.empty() || installation.cluster_id.empty()) &&
      !installation.root.is_null()) {
    const source::Repository repository = TRY(OpenRepository(operation, {prior.spec, &prior}));
    if (const Result<source::Branch> branch = repository.ReadBranch(operation.context))
      tip = branch->tip.files;
  }
  Recognition recognition =
      TRY(Recognize(operation, prior.spec, &prior, installation, nullptr, tip.get()));
  if (options.ownership_at_refresh && recognition.found.manager.empty())
    recognition.ownership = *options.ownership_at_refresh;
  return recognition;
}

// Gives nothing, with a warning, if the cluster and Git are to be left alone.
Result<std::optional<Target>> FindTarget(const Operation& operation, const PriorState& prior,
                                         const UninstallOptions& options) {
  cluster::LearnSyncKinds(operation, prior.spec.source_kind());
  Target target;
  cluster::OwnFlux& flux = target.flux;
  flux.namespace_name = prior.spec.namespace_name();
  flux.installation = TRY(ReadInstallation(operation, prior.spec));
  target.recognition = TRY(RecognizeForDestroy(operation, prior, flux.installation, options));
  const std::string why_not =
      TRY(checks::CheckMayDestroy(target.recognition.ownership, target.recognition.found));
  if (!why_not.empty()) {
    operation.warnings.Add(
        "Nothing was uninstalled",
        why_not + ". The resource is forgotten, and the cluster and Git stay as they are.");
    return std::nullopt;
  }
  flux.owned = cluster::ReadOwnedList(flux.installation.root);
  flux.secrets = TRY(FindSecretsToDelete(operation, prior, flux.owned, flux.installation.source));
  flux.owned.insert(flux.secrets.begin(), flux.secrets.end());
  return target;
}

// Also refuses unless the user may push. This needs nothing of the installation, so it need not
// wait for that.
Result<GitForRemoval> ReadGitForRemoval(const Operation& operation, const PriorState& prior) {
  const bool removes_files = prior.spec.destroy_removes_files();
  if (!removes_files && !prior.spec.delivery->needs_merge()) return {};
  const source::Repository repository = TRY(OpenRepository(operation, {prior.spec, &prior}));
  if (!removes_files) return GitForRemoval{repository};
  Background<source::Branch> branch(
      operation.context, [&](const Context& context) { return repository.ReadBranch(context); });
  TRY(prior.spec.delivery->CheckAccess(operation.context, repository));
  return GitForRemoval{repository, TRY(branch.Await())};
}

// The live root Kustomization may be needed to find the files, so this comes before any write.
Result<FileRemoval> PrepareFileRemoval(const Operation& operation, const PriorState& prior,
                                       const cluster::Installation& installation,
                                       const GitForRemoval& git) {
  if (!git.branch) return FileRemoval{git.repository, {}, installation.cluster_id};
  const manifests::FileRecord recorded =
      TRY(manifests::WithLastAddress(prior.file_record(), installation.source));
  FileChanges changes = TRY(delivery::PlanFileRemoval(
      operation.build_context(), recorded, installation.root, *git.branch, operation.warnings));
  return FileRemoval{git.repository, std::move(changes), installation.cluster_id};
}

// Refuses unless the user may remove all the parts.
Result<cluster::PartRemoval> PreparePartRemoval(const Operation& operation, const PriorState& prior,
                                                const cluster::OwnFlux& flux) {
  const Spec& spec = prior.spec;
  const manifests::ComponentsOptions& options = spec.files.components.options;
  manifests::StringSet components = options.components;
  components.insert(options.components_extra.begin(), options.components_extra.end());
  cluster::PartRemoval removal =
      TRY(cluster::FindPartsToRemove(operation, flux, std::move(components)));
  std::vector<kube::Action> actions = cluster::ListRemovalActions(
      flux, removal, !spec.keep_namespace && !prior.record.namespace_is_foreign);
  if (spec.prune_on_destroy) {
    for (kube::Action& action : TRY(cluster::ListWorkloadActions(operation, flux.installation)))
      actions.push_back(std::move(action));
  }
  TRY(kube::CheckPermissions(operation.context, operation.cluster(), {}, actions));
  return removal;
}

// Gives nothing if FindTarget() does.
Result<std::optional<CheckedUninstall>> CheckUninstall(const Operation& operation,
                                                       const PriorState& prior,
                                                       const UninstallOptions& options) {
  Background<GitForRemoval> git(operation.context, [&](const Context& context) {
    return ReadGitForRemoval(operation.Under(context), prior);
  });
  ReadAhead reads(operation);
  reads.StartForDestroy(prior, /*is_plan=*/false);
  std::optional<Target> target =
      TRY(WithSummary(cluster::kCannotReadCluster, FindTarget(reads.operation(), prior, options)));
  if (!target) return std::nullopt;
  const GitForRemoval in_git = TRY(git.Await());
  FileRemoval files = TRY(PrepareFileRemoval(operation, prior, target->flux.installation, in_git));
  Result<cluster::PartRemoval> prepared =
      PreparePartRemoval(reads.operation(), prior, target->flux);
  const std::string_view summary = FailedWith(prepared, ErrorCode::kForbidden)
                                       ? "The Kubernetes user may not uninstall Flux"
                                       : cluster::kCannotReadCluster;
  cluster::PartRemoval parts = TRY(WithSummary(summary, std::move(prepared)));
  return CheckedUninstall{*std::move(target), std::move(files), std::move(parts)};
}

// Labels are no reason to stop a user who may delete but may not patch.
Status UnlessForbidden(Status status) {
  return FailedWith(status, ErrorCode::kForbidden) ? Status() : status;
}

// Says in the claim that a destroy is under way, so that a create of the same Flux waits for it.
// kConflict if such a create has come first.
Status AnnounceUninstall(const Operation& operation, const Target& target) {
  const Node& live_namespace = target.flux.installation.namespace_object;
  if (live_namespace.is_null()) return {};
  const checks::FoundFlux& found = target.recognition.found;
  cluster::Claim claim = found.claim;
  claim.owner = target.recognition.identity.owner;
  claim.uninstalling_until =
      found.now + std::chrono::ceil<std::chrono::seconds>(
                      std::min<Duration>(operation.context.Remaining(), std::chrono::hours(1)))
                      .count();
  return UnlessForbidden(
      cluster::SwapClaim(operation, found.namespace_name, live_namespace, found.claim, claim));
}

// If this fails too, the announcement expires by itself.
void WithdrawAnnouncement(const Operation& operation, const Target& target) {
  cluster::Claim claim = target.recognition.found.claim;
  claim.uninstalling_until = 0;
  std::ignore = cluster::ReplaceOwnClaim(operation.ForCleanUp(), target.flux.namespace_name,
                                         target.recognition.identity.owner, claim);
}

Status RemoveFiles(const Operation& operation, const PriorState& prior, const FileRemoval& removal,
                   const UninstallOptions& options) {
  if (!removal.repository) return {};
  const delivery::Delivery& delivery = *prior.spec.delivery;
  const delivery::Destination destination =
      DestinationOf(operation, prior.spec, &prior, *removal.repository, removal.cluster_id);
  if (removal.changes.empty()) {
    // A destroy that leaves the files alone must work without Git.
    if (const Status withdrawn = delivery.Withdraw(destination); !withdrawn)
      operation.warnings.Add("A pull request may still be open", withdrawn.error().message);
    return {};
  }
  return delivery.DeliverRemoval(
      destination, [&](const source::Branch& /*base*/) -> Result<delivery::Commit> {
        const bool are_wanted = options.files_are_wanted && options.files_are_wanted();
        delivery::Commit commit{are_wanted ? FileChanges() : removal.changes, "Uninstall Flux"};
        for (const auto& [path, content] : commit.changes)
          commit.description.push_back("Remove " +
                                       (HasControlCharacter(path) ? Quote(path) : path));
        return commit;
      });
}

Result<bool> MayRemoveNamespace(const Operation& operation, const PriorState& prior,
                                const cluster::OwnFlux& flux) {
  if (prior.spec.keep_namespace) return false;
  return cluster::NamespaceMayGo(operation, flux, prior.record.namespace_is_foreign);
}

// Keeps `step` at the step that is under way. The order is what keeps workloads alive: see
// cluster/controller_removal.h. The namespace has the claim, so it goes last.
Status RemoveAll(const Operation& operation, const PriorState& prior,
                 const CheckedUninstall& target, const UninstallOptions& options, Step& step) {
  const cluster::OwnFlux& flux = target.flux;
  const std::string& ns = flux.namespace_name;
  step = Step::kWorkloads;
  if (prior.spec.prune_on_destroy) TRY(cluster::RemoveWorkloads(operation, flux.installation));
  step = Step::kControllers;
  const std::vector<Node> stranded =
      TRY(cluster::StopControllers(operation, ns, target.parts.controllers));
  step = Step::kParts;
  TRY(cluster::RemoveSmallParts(operation, flux, target.parts));
  if (!stranded.empty()) {
    // Until it lost its rights, a stranded controller could have put the Deployments back.
    TRY(cluster::StopControllers(operation, ns, target.parts.controllers, stranded));
    cluster::WarnOfStrandedPods(operation, stranded);
  }
  step = Step::kCrds;
  TRY(cluster::RemoveCrds(operation, target.parts.crds, !stranded.empty()));
  step = Step::kFiles;
  ReadAhead reads(operation);
  reads.StartForNamespaceRemoval(prior.spec);
  TRY(RemoveFiles(operation, prior, target.files, options));
  step = Step::kNamespace;
  if (target.parts.other_namespace.empty() &&
      TRY(MayRemoveNamespace(reads.operation(), prior, flux)) &&
      TRY(cluster::RemoveNamespace(operation, ns, !stranded.empty(), options.is_replaced))) {
    return {};
  }
  TRY(UnlessForbidden(cluster::RemovePruneProtection(operation, {cluster::NamespaceRef(ns)})));
  return UnlessForbidden(
      cluster::ReplaceOwnClaim(operation, ns, target.recognition.identity.owner, {}));
}

std::string_view DescribeClusterAt(Step step) {
  switch (step) {
    case Step::kChecks:
      return "This run has removed nothing from the cluster.";
    case Step::kWorkloads:
      return "Flux is still installed. Some of its workloads may be gone, and the Kustomizations "
             "that hold the rest may be suspended.";
    case Step::kControllers:
      return "Flux's controllers may be gone. Its roles, Secrets, CRDs and namespace remain.";
    case Step::kParts:
      return "Flux's controllers are gone. Its CRDs and namespace remain, and so may its roles "
             "and Secrets.";
    case Step::kCrds:
      return "Flux's controllers, roles and Secrets are gone. Its namespace and some of its CRDs "
             "remain.";
    case Step::kFiles:
    case Step::kNamespace:
      return "Flux is out of the cluster, apart from its namespace.";
  }
  std::unreachable();
}

std::string DescribeGitAt(Step step, const Operation& operation, const Spec& spec,
                          bool removes_files) {
  if (!spec.is_self_managed()) return "";
  if (step > Step::kFiles && removes_files) {
    return spec.delivery->needs_merge() ? " The removal of its files went to a pull request."
                                        : " Its files have left Git.";
  }
  const Result<manifests::FilePaths> paths = manifests::PathsOf(spec.files);
  return fmt::format(
      " Its files are still in Git, in {} on branch {}{}.", paths ? paths->directory : "their path",
      Quote(operation.environment.git.branch),
      step == Step::kFiles ? " (to leave them there, apply delete_git_manifests = false first)"
                           : "");
}

// Adds to the error of a destroy what remains, and how to go on.
Status NoteWhatRemains(Status status, const Operation& operation, const Spec& spec,
                       Step failed_step, bool removes_files) {
  if (status) return status;
  status.error().message += fmt::format(
      "\n\n{}{} Remove the cause and destroy again, which continues from here. To leave the rest "
      "as it is, remove the resource with `terraform state rm`.",
      DescribeClusterAt(failed_step), DescribeGitAt(failed_step, operation, spec, removes_files));
  return status;
}

}  // namespace

Status Uninstall(const Operation& operation, const PriorState& prior,
                 const UninstallOptions& options) {
  std::optional<CheckedUninstall> target;
  Step step = Step::kChecks;
  Status status = Retry(operation.context, {.max_attempts = 3, .retryable = cluster::IsConflict},
                        [&]() -> Status {
                          target.reset();
                          target = TRY(CheckUninstall(operation, prior, options));
                          return target ? AnnounceUninstall(operation, *target) : Status();
                        });
  if (status && target) {
    status = RemoveAll(operation, prior, *target, options, step);
    if (!status) WithdrawAnnouncement(operation, *target);
  }
  return NoteWhatRemains(WithSummary(kCannotUninstall, std::move(status)), operation, prior.spec,
                         step, target && !target->files.changes.empty());
}

Status UninstallFromGitOnly(const Operation& operation, const PriorState& prior,
                            const UninstallOptions& options) {
  const auto remove = [&]() -> Status {
    const GitForRemoval git = TRY(ReadGitForRemoval(operation, prior));
    return RemoveFiles(operation, prior, TRY(PrepareFileRemoval(operation, prior, {}, git)),
                       options);
  };
  return NoteWhatRemains(remove(), operation, prior.spec, Step::kChecks, /*removes_files=*/true);
}

Result<bool> PreviewUninstall(const Operation& operation, const PriorState& prior) {
  ReadAhead reads(operation);
  reads.StartForDestroy(prior, /*is_plan=*/true);
  const std::optional<Target> target =
      TRY(WithSummary(cluster::kCannotReadCluster, FindTarget(reads.operation(), prior, {})));
  if (target) TRY(MayRemoveNamespace(reads.operation(), prior, target->flux));
  return target.has_value();
}

}  // namespace flux::lifecycle
