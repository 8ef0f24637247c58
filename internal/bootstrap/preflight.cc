#include "internal/bootstrap/preflight.h"

#include "internal/base/background.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/advice.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/quantities.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/bootstrap/wording.h"
#include "internal/manifests/checks.h"

namespace flux::bootstrap {
namespace {

// Controllers that start would carry out every pending deletion, and prune what it held.
Status CheckNothingTerminating(const Task& task, const Installation& installation,
                               const ObjectRefs& dropped) {
  std::vector<std::string> pending;
  if (IsTerminating(installation.namespace_object)) {
    pending.push_back(DescribeWithFinalizers(installation.namespace_object));
  }
  for (const Node& metadata : installation.crds) {
    if (dropped.contains(ObjectRef::Of(metadata))) continue;  // its controller is not started
    const std::string& name = NameOf(metadata);
    const bool prunes = name.starts_with("kustomizations.") || name.starts_with("helmreleases.");
    if (!IsTerminating(metadata) && (!prunes || installation.IsRunning())) continue;
    if (IsTerminating(metadata)) pending.push_back(ObjectRef::Of(metadata).ToString());
    const Node crd = TRY(GetOrNull(task, ObjectRef::Of(metadata)));
    for (const Node& object : TRY(ListObjectsOfCrd(task, crd))) {
      if (IsTerminating(object)) pending.push_back(DescribeWithFinalizers(object));
    }
  }
  if (pending.empty()) return {};
  return Refuse(
      "Parts of an earlier Flux are still being deleted",
      fmt::format("Flux's controllers would finish these deletions, and remove the "
                  "workloads that the objects hold:{}\n\nWait for them to go. To keep the "
                  "workloads, remove the finalizer finalizers.fluxcd.io from each object.",
                  Bullets(pending)));
}

}  // namespace

Status CheckNoOtherManager(const Installation& installation) {
  for (const std::vector<Node>* objects : {&installation.controllers, &installation.crds}) {
    for (const Node& object : *objects) {
      const std::string& manager = AppLabel(object, "managed-by");
      if (manager != "Helm" && manager != "flux-operator") continue;
      return Refuse("Something else manages this Flux",
                    fmt::format("{} is managed by {}, and the two would undo each other's changes. "
                                "Remove that installation, or its claim on the objects, first.",
                                ObjectRef::Of(object).ToString(),
                                manager == "Helm" ? "Helm" : "Flux Operator"));
    }
  }
  return {};
}

Status CheckBuild(const FluxBuild& build, Warnings& warnings) {
  TRY(CheckQuantities(build.objects));
  for (const std::string& warning : build.warnings) {
    warnings.push_back({"A patch matches nothing", warning});
  }
  const release::Version version =
      FluxVersionOf(build.objects).value_or(release::NewestKnownVersion());
  std::string summary;
  std::vector<std::string> errors;
  for (manifests::Finding& finding :
       manifests::CheckBuild(build.objects, build.namespace_name, version)) {
    if (finding.severity == manifests::Finding::Severity::kWarning) {
      warnings.push_back({std::move(finding.summary), std::move(finding.detail)});
    } else {
      if (errors.empty()) summary = finding.summary;
      errors.push_back(std::move(finding.detail));
    }
  }
  return errors.empty() ? Status() : Refuse(summary, Join(errors, "\n\n"));
}

Status CheckGitHoldsFiles(const Task& task, const Request& request, const Proposal& proposal) {
  if (!request.spec.read_only || (proposal.tip.exists && proposal.changes.empty())) return {};
  std::vector<std::string> faults;
  if (!proposal.tip.exists) faults.emplace_back("the branch does not exist");
  for (const auto& [path, content] : proposal.changes) {
    const std::optional<std::string> in_git =
        TRY(ReadIfPresent(*proposal.tip.snapshot.files, path));
    faults.push_back(in_git
                         ? fmt::format("{} {}", path, SummarizeEdit(content.value_or(""), *in_git))
                         : path + " is missing");
  }
  return Refuse("Git does not hold Flux's files",
                fmt::format("With git_mode = \"read_only\", branch {} must already hold what this "
                            "configuration renders, but:{}\n\nCommit the files first. The "
                            "flux_manifests data source gives their content.",
                            Quote(task.environment.git.branch), Bullets(faults)));
}

Result<CheckedChange> CheckChange(const Task& task, const Request& request) {
  const Spec& spec = request.spec;
  CheckedChange change{.repository = TRY(OpenRepository(task, request))};
  LearnSyncKinds(task);
  // The cluster answers while Git does. Its errors wait, so that a plan can still check the files.
  Background<Installation> installation(task.context, [&](const Context& context) {
    return ReadInstallation(task.Under(context), spec.namespace_name());
  });
  git::BranchTip tip = TRY(change.repository.ReadTip(task));
  change.files = TRY(RenderFiles(task.context, task.sources(), spec.files, request.previous,
                                 tip.snapshot.files.get()));
  change.proposal = TRY(Propose(task, change.repository, request, change.files, std::move(tip)));
  TRY(CheckBuild(change.proposal.goal.build, task.warnings));

  Log(LogLevel::kInfo, "checking the change against {}", task.cluster().address());
  const auto check_cluster = [&]() -> Status {
    change.installation = TRY(installation.Await());
    if (request.previous == nullptr) TRY(CheckNoOtherManager(change.installation));
    const Status settled = CheckNothingTerminating(
        task, change.installation, DroppedParts(request, change.installation, change.proposal));
    // Terraform plans an update before it destroys, so a refusal here would keep an interrupted
    // destroy from being run again. An apply still refuses before it writes.
    if (request.is_plan && request.previous != nullptr &&
        FailedWith(settled, ErrorCode::kInvalid)) {
      task.Warn(settled.error().summary, settled.error().message);
    } else {
      TRY(settled);
    }
    change.crds_to_migrate =
        TRY(CheckUpgrade(task, spec, change.installation, change.proposal.goal));
    return CheckPruning(task, request, change.installation, change.proposal);
  };
  TRY(Titled(kCannotReadCluster, check_cluster()));
  return change;
}

Result<Outcome> Preflight(const Task& task, const Request& request) {
  CheckedChange change = TRY(CheckChange(task, {request.spec, request.previous, /*is_plan=*/true}));
  // Only a warning here, since the same apply or a pending pull request may commit the files.
  if (const Status held = CheckGitHoldsFiles(task, request, change.proposal); !held) {
    task.Warn(held.error().summary, held.error().message);
  }
  TRY(Titled(kCannotReadCluster, Advise(task, request, change.installation, change.proposal)));
  return Outcome{std::move(change.files), std::move(change.proposal.goal.digests)};
}

}  // namespace flux::bootstrap
