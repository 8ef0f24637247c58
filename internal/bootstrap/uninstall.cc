#include "internal/bootstrap/uninstall.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/file_removal.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/namespace_removal.h"
#include "internal/bootstrap/part_removal.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/secret_removal.h"
#include "internal/bootstrap/workloads.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/prune_protection.h"

namespace flux::bootstrap {
namespace {

using checks::Ownership;

constexpr std::string_view kCannotUninstall = "Cannot uninstall Flux";

struct Target {
  OwnFlux flux;
  Recognition recognition;
  // PrepareRemoval() fills these in.
  FileRemoval files;
  PartRemoval parts;
};

// In the order that they are taken.
enum class Step : uint8_t { kChecks, kWorkloads, kControllers, kParts, kCrds, kFiles, kNamespace };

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
  for (const Ownership seen : {Ownership::kTakenOver, Ownership::kSameLocation}) {
    if (std::ranges::count(*options.drift_of_tainted, checks::Describe(seen, found)) > 0)
      recognition.standing = seen;
  }
  return recognition;
}

// Nothing, with a warning, if the cluster and Git are to be left alone.
Result<std::optional<Target>> FindTarget(const Task& task, const Record& record,
                                         const UninstallOptions& options) {
  LearnSyncKinds(task);
  Target target;
  OwnFlux& flux = target.flux;
  flux.namespace_name = record.spec.namespace_name();
  flux.installation = TRY(ReadInstallation(task, flux.namespace_name));
  target.recognition = TRY(RecognizeForDestroy(task, record, flux.installation, options));
  const std::string why_not =
      TRY(checks::CheckMayDestroy(target.recognition.standing, target.recognition.found));
  if (!why_not.empty()) {
    task.Warn("Nothing was uninstalled",
              why_not + ". The resource is forgotten, and the cluster and Git stay as they are.");
    return std::nullopt;
  }
  flux.owned = cluster::ListedAsOwned(flux.installation.root);
  flux.secrets = TRY(FindOwnSecrets(task, record, flux.owned));
  flux.owned.insert(flux.secrets.begin(), flux.secrets.end());
  return target;
}

Status PrepareRemoval(const Task& task, const Record& record, Target& target) {
  target.files = TRY(PrepareFileRemoval(task, record, target.flux.installation));
  Result<PartRemoval> parts = PreparePartRemoval(task, record, target.flux);
  const std::string_view summary = FailedWith(parts, ErrorCode::kForbidden)
                                       ? "The Kubernetes user may not uninstall Flux"
                                       : kCannotReadCluster;
  target.parts = TRY(WithSummary(summary, std::move(parts)));
  return {};
}

// Claims and marks are no reason to stop a user who may delete but not patch.
Status UnlessForbidden(Status status) {
  return FailedWith(status, ErrorCode::kForbidden) ? Status() : status;
}

// A create of the same Flux then waits for us. If one has come first, this fails with kConflict.
Status AnnounceUninstall(const Task& task, const Target& target) {
  const Node& live_namespace = target.flux.installation.namespace_object;
  if (live_namespace.is_null()) return {};
  const checks::FoundFlux& found = target.recognition.found;
  cluster::Claim claim = found.claim;
  claim.owner = target.recognition.identity.owner;
  claim.uninstalling_until =
      found.now + std::chrono::ceil<std::chrono::seconds>(
                      std::min<Duration>(task.context.Remaining(), std::chrono::hours(1)))
                      .count();
  return UnlessForbidden(
      cluster::SwapClaim(task, found.namespace_name, live_namespace, found.claim, claim));
}

// If this fails too, the announcement runs out by itself.
void WithdrawAnnouncement(const Task& task, const Target& target) {
  cluster::Claim claim = target.recognition.found.claim;
  claim.uninstalling_until = 0;
  std::ignore = cluster::ReplaceOwnClaim(ForCleanUp(task), target.flux.namespace_name,
                                         target.recognition.identity.owner, claim);
}

// Keeps `step` at the one that is under way. The namespace holds the claim, so it goes last.
Status RemoveAll(const Task& task, const Record& record, const Target& target,
                 const UninstallOptions& options, Step& step) {
  const OwnFlux& flux = target.flux;
  const std::string& ns = flux.namespace_name;
  step = Step::kWorkloads;
  if (record.spec.prune_on_destroy) TRY(RemoveWorkloads(task, flux.installation));
  step = Step::kControllers;
  const std::vector<Node> stranded = TRY(StopControllers(task, ns, target.parts.controllers));
  step = Step::kParts;
  TRY(RemoveParts(task, flux, target.parts));
  if (!stranded.empty()) {
    // Until it lost its rights, a stranded controller could have put the Deployments back.
    TRY(StopControllers(task, ns, target.parts.controllers, stranded));
    WarnOfStrandedPods(task, stranded);
  }
  step = Step::kCrds;
  TRY(RemoveCrds(task, target.parts.crds, !stranded.empty()));
  step = Step::kFiles;
  TRY(RemoveFiles(task, target.files, options.files_are_wanted));
  step = Step::kNamespace;
  if (target.parts.other_namespace.empty() &&
      TRY(RemoveNamespace(task, record, flux, !stranded.empty(), options.is_replaced))) {
    return {};
  }
  TRY(UnlessForbidden(cluster::RemovePruneProtection(task, {cluster::NamespaceRef(ns)})));
  return UnlessForbidden(cluster::ReplaceOwnClaim(task, ns, target.recognition.identity.owner, {}));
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

std::string DescribeGitAt(Step step, const Task& task, const Spec& spec, bool removes_files) {
  if (step > Step::kFiles && removes_files) return "Its files have left Git.";
  const Result<manifests::FilePaths> paths = PathsOf(spec.files);
  return fmt::format("Its files are still in Git, in {} on branch {}{}.",
                     paths ? paths->directory : "their path", Quote(task.environment.git.branch),
                     step == Step::kFiles
                         ? " (to leave them there, apply delete_git_manifests = false first)"
                         : "");
}

// Adds to the error of a destroy what remains, and how to go on.
Status NoteWhatRemains(Status status, const Task& task, const Spec& spec, Step failed_step,
                       bool removes_files) {
  if (status) return status;
  status.error().message += fmt::format(
      "\n\n{} {} Remove the cause and destroy again, which continues from here. To leave the rest "
      "as it is, remove the resource with `terraform state rm`.",
      DescribeClusterAt(failed_step), DescribeGitAt(failed_step, task, spec, removes_files));
  return status;
}

}  // namespace

Status Uninstall(const Task& task, const Record& record, const UninstallOptions& options) {
  std::optional<Target> target;
  Step step = Step::kChecks;
  Status status =
      Retry(task.context, {.max_attempts = 3, .retryable = cluster::IsConflict}, [&]() -> Status {
        target = TRY(WithSummary(kCannotReadCluster, FindTarget(task, record, options)));
        if (!target) return {};
        TRY(PrepareRemoval(task, record, *target));
        return AnnounceUninstall(task, *target);
      });
  if (status && target) {
    status = RemoveAll(task, record, *target, options, step);
    if (!status) WithdrawAnnouncement(task, *target);
  }
  return NoteWhatRemains(WithSummary(kCannotUninstall, std::move(status)), task, record.spec, step,
                         target && !target->files.changes.empty());
}

Status UninstallFromGitOnly(const Task& task, const Record& record,
                            const UninstallOptions& options) {
  const auto remove = [&]() -> Status {
    return RemoveFiles(task, TRY(PrepareFileRemoval(task, record, {})), options.files_are_wanted);
  };
  return NoteWhatRemains(remove(), task, record.spec, Step::kChecks, /*removes_files=*/true);
}

Result<bool> PreviewUninstall(const Task& task, const Record& record) {
  const std::optional<Target> target =
      TRY(WithSummary(kCannotReadCluster, FindTarget(task, record, {})));
  if (target) TRY(NamespaceMayGo(task, record, target->flux));
  return target.has_value();
}

}  // namespace flux::bootstrap
