#include "internal/bootstrap/preflight.h"

#include <algorithm>

#include "internal/base/background.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/advice.h"
#include "internal/bootstrap/commit_check.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/failed_update.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/pause_check.h"
#include "internal/bootstrap/quantities.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/checks/edit_summary.h"
#include "internal/manifests/checks.h"

namespace flux::bootstrap {
namespace {

// Controllers that start would carry out every pending deletion, and prune what it held.
Status CheckNothingTerminating(const Task& task, const Installation& installation,
                               const ObjectRefs& dropped) {
  std::vector<std::string> pending;
  if (cluster::IsTerminating(installation.namespace_object)) {
    pending.push_back(cluster::DescribeWithFinalizers(installation.namespace_object));
  }
  for (const Node& metadata : installation.crds) {
    if (dropped.contains(ObjectRef::Of(metadata))) continue;  // its controller is not started
    const std::string& name = cluster::NameOf(metadata);
    const bool prunes = name.starts_with("kustomizations.") || name.starts_with("helmreleases.");
    if (!cluster::IsTerminating(metadata) && (!prunes || installation.IsRunning())) continue;
    if (cluster::IsTerminating(metadata)) pending.push_back(ObjectRef::Of(metadata).ToString());
    const Node crd = TRY(cluster::GetOrNull(task, ObjectRef::Of(metadata)));
    for (const Node& object : TRY(cluster::ListObjectsOfCrd(task, crd))) {
      if (cluster::IsTerminating(object))
        pending.push_back(cluster::DescribeWithFinalizers(object));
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

// Terraform plans an update before it destroys, so a refusal in that plan would block the destroy.
// An apply still refuses before it writes.
Status WarnInsteadIf(bool only_warns, const Task& task, Status verdict) {
  if (!only_warns || !FailedWith(verdict, ErrorCode::kInvalid)) return verdict;
  task.Warn(verdict.error().summary, verdict.error().message + "\n\nAn apply will be refused.");
  return {};
}

// A destroy of the same Flux may be under way, as when a resource is renamed in another provider
// block. Its own owner is not kept waiting by a claim that its killed run left.
Result<Installation> ReadSettledInstallation(const Task& task, const Request& request) {
  const std::string own =
      request.previous != nullptr ? request.previous->provenance.identity.owner : "";
  Installation installation;
  const auto look = [&]() -> Result<readiness::Round> {
    installation = TRY(ReadInstallation(task, request.spec.namespace_name()));
    const cluster::Claim claim = cluster::Claim::Of(installation.namespace_object);
    const bool is_going =
        claim.owner != own && claim.uninstalling_until > cluster::SecondsSinceEpoch();
    return readiness::Round{is_going && !request.is_plan ? "another run to finish uninstalling Flux"
                                                         : ""};
  };
  // A cluster that cannot be reached at all is not waited for.
  if (!TRY(look()).missing.empty())
    TRY(readiness::Poll(task.context, task.environment.polling, look));
  return installation;
}

Status CheckStanding(const Task& task, const Request& request, CheckedChange& change) {
  const checks::FoundFlux& found = change.recognition.found;
  const checks::Ownership standing = change.recognition.standing;
  if (request.previous == nullptr) return checks::CheckMayCreate(standing, found);
  TRY(checks::CheckMayUpdate(standing, found));
  if (standing == checks::Ownership::kOurs) return {};
  task.Warn("Bootstrapping another cluster",
            fmt::format("{}. This resource {} and forgets the former cluster, whose Flux and files "
                        "stay as they are.",
                        checks::Describe(standing, found),
                        standing == checks::Ownership::kNoFlux ? "installs Flux there,"
                                                               : "adopts that Flux,"));
  change.proposal = TRY(Propose(task, change.repository, request, change.installation,
                                std::move(change.proposal.tip), /*is_new_cluster=*/true));
  return {};
}

Status CheckPauses(const Task& task, const Request& request, CheckedChange& change) {
  if (request.previous == nullptr || change.proposal.is_new_cluster) return {};
  const Proposal& proposal = change.proposal;
  const std::vector<checks::Pause> pauses = TRY(
      FindPauses(task, *request.previous, change.installation,
                 proposal.before ? &*proposal.before : nullptr, proposal.tip.snapshot.files.get()));
  const FileView& tip = *proposal.tip.snapshot.files;
  change.keeps_pause =
      checks::StopsRepairs(pauses) && TRY(AreAsRecorded(proposal.files, *request.previous)) &&
      (proposal.changes.empty() || !TRY(HoldsFailedUpdate(tip, request.spec, change.installation)));
  if (!change.keeps_pause) {
    if (proposal.goal.followed.is_our_branch)
      change.ended_pauses = checks::FindEndedPauses(pauses, proposal.goal.build.objects);
  } else if (!request.is_plan) {
    task.Warn({checks::DescribePauses(pauses, {})});
  }
  return {};
}

Status CheckCluster(const Task& task, const Request& request, CheckedChange& change) {
  change.recognition =
      TRY(Recognize(task, request.spec, request.previous, change.installation,
                    &change.proposal.goal.build, change.proposal.tip.snapshot.files.get()));
  Status standing = CheckStanding(task, request, change);
  // A destroy is refused in another cluster too, so the plan before it need not pass.
  if (request.may_precede_destroy && !change.recognition.is_our_cluster() &&
      FailedWith(standing, ErrorCode::kInvalid))
    standing.error().code = ErrorCode::kFailed;
  TRY(standing);
  TRY(CheckPauses(task, request, change));
  if (change.keeps_pause) return {};
  change.prospect =
      TRY(Foresee(task, request, change.repository, change.installation, change.proposal));
  TRY(WarnInsteadIf(request.is_plan && request.previous != nullptr, task,
                    CheckNothingTerminating(task, change.installation, change.prospect.dropped)));
  change.crds_to_migrate =
      TRY(CheckUpgrade(task, request.spec, change.installation, change.proposal.goal));
  return change.prospect.verdict;
}

// Dry-runs the controllers that a patch may have changed, for the warning of unknown fields.
Status WarnOfPatchedControllers(const Task& task, const CheckedChange& change) {
  const Proposal& proposal = change.proposal;
  const auto is_patch = [](const auto& file) {
    return !file.first.ends_with(manifests::kComponentsFile);
  };
  if (!proposal.before || std::ranges::none_of(proposal.changes, is_patch)) return {};
  std::vector<Counterparts> patched;
  for (const Node& live : change.installation.controllers) {
    const Node& built = cluster::FindObject(proposal.goal.build.objects, ObjectRef::Of(live));
    if (!built.is_null() &&
        built != cluster::FindObject(proposal.before->objects, ObjectRef::Of(live)))
      patched.push_back({&built, &live});
  }
  TRY(CompareAll(task, patched, proposal.goal.build.root()));
  return {};
}

Outcome OutcomeOf(Proposal proposal) {
  const FluxBuild& ours = proposal.goal.ours ? *proposal.goal.ours : proposal.goal.build;
  const bool has_remote = std::ranges::any_of(
      ours.origins, [](const std::string& origin) { return origin.contains("//"); });
  return {std::move(proposal.files),
          std::move(proposal.goal.digests),
          {},
          proposal.tip.snapshot.commit,
          has_remote};
}

}  // namespace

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
    faults.push_back(
        in_git ? fmt::format("{} {}", path, checks::SummarizeEdit(content.value_or(""), *in_git))
               : path + " is missing");
  }
  return Refuse("Git does not hold Flux's files",
                fmt::format("With git_mode = \"read_only\", branch {} must already hold what this "
                            "configuration renders, but:{}\n\nCommit the files first. The "
                            "flux_manifests data source gives their content.",
                            Quote(task.environment.git.branch), Bullets(faults)));
}

Result<CheckedChange> CheckChange(const Task& task, const Request& request) {
  CheckedChange change{.repository = TRY(OpenRepository(task, request))};
  LearnSyncKinds(task);
  // The cluster answers while Git does. Its errors wait, so that a plan can still check the files.
  Background<Installation> reading(task.context, [&](const Context& context) {
    return ReadSettledInstallation(task.Under(context), request);
  });
  git::BranchTip tip = TRY(change.repository.ReadTip(task));
  TRY(WarnOfNewDestination(task, request, change.repository, tip));
  const Result<Installation> installation = WithSummary(kCannotReadCluster, reading.Await());
  if (!installation && IsContextEnd(installation.error())) TRY(installation);
  change.installation = installation.value_or(Installation());
  change.proposal =
      TRY(Propose(task, change.repository, request, change.installation, std::move(tip)));
  TRY(CheckBuild(change.proposal.goal.build, task.warnings));

  Log(LogLevel::kInfo, "checking the change against {}", task.cluster().address());
  // The plan of the resource that is being replaced has checked the cluster as it is now.
  Status checked = installation ? Status() : std::unexpected(installation.error());
  if (checked && !request.is_replacement)
    checked = WithSummary(kCannotReadCluster, CheckCluster(task, request, change));
  if (FailedWith(checked, ErrorCode::kInvalid)) TRY(checked);
  if (!change.keeps_pause) TRY(CheckCommit(task, request, change.proposal));
  TRY(checked);
  return change;
}

Result<std::optional<Outcome>> Preflight(const Task& task, Request request) {
  request.is_plan = true;
  Result<CheckedChange> checked = CheckChange(task, request);
  if (!checked) {
    TRY(WarnInsteadIf(request.may_precede_destroy, task,
                      std::unexpected(std::move(checked).error())));
    return std::nullopt;
  }
  CheckedChange& change = *checked;
  if (change.keeps_pause) return OutcomeOf(std::move(change.proposal));
  // Only a warning here, since the same apply or a pending pull request may commit the files.
  if (const Status held = CheckGitHoldsFiles(task, request, change.proposal); !held) {
    task.Warn(held.error().summary, held.error().message);
  }
  if (const forecast::Forecast& forecast = change.prospect.forecast;
      !forecast.kustomizations.empty()) {
    TRY(WithSummary(kCannotReadCluster,
                    Advise(task, request, change.installation, change.proposal, forecast)));
  }
  TRY(WarnOfPatchedControllers(task, change));
  if (!change.ended_pauses.empty()) task.Warn({checks::DescribeEndedPauses(change.ended_pauses)});
  Outcome outcome = OutcomeOf(std::move(change.proposal));
  outcome.ended_pauses = std::move(change.ended_pauses);
  return outcome;
}

Result<std::optional<Outcome>> OutcomeAt(const Task& task, const Request& request,
                                         const std::string& commit) {
  Warnings given_by_the_preflight;
  const Task quiet{task.context, task.environment, given_by_the_preflight};
  const Repository repository = TRY(OpenRepository(quiet, request));
  git::BranchTip tip{.exists = true};
  tip.snapshot =
      TRY(WithSummary(kCannotReadGit, repository.remote()->ReadCommit(task.context, commit)));
  const Installation installation =
      TRY(WithSummary(kCannotReadCluster, ReadInstallation(task, request.spec.namespace_name())));
  Result<Proposal> proposal = Propose(quiet, repository, request, installation, std::move(tip));
  if (FailedWith(proposal, ErrorCode::kInvalid)) return std::nullopt;
  return OutcomeOf(TRY(std::move(proposal)));
}

}  // namespace flux::bootstrap
