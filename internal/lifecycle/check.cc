#include "internal/lifecycle/check.h"

#include "internal/base/log.h"
#include "internal/base/secret.h"
#include "internal/base/strings.h"
#include "internal/base/warning.h"
#include "internal/checks/build.h"
#include "internal/checks/cloud_identity.h"
#include "internal/checks/cluster_obstacles.h"
#include "internal/checks/commit.h"
#include "internal/checks/loss_review.h"
#include "internal/checks/prune_guard.h"
#include "internal/checks/pruning.h"
#include "internal/checks/root_sync.h"
#include "internal/checks/sync_source.h"
#include "internal/checks/upgrade.h"
#include "internal/cluster/access.h"
#include "internal/cluster/contents.h"
#include "internal/cluster/installation_reader.h"
#include "internal/forecast/desired_state.h"

namespace flux::lifecycle {
namespace {

Result<checks::Risks> FinishReview(const Operation& operation, checks::LossReview& review) {
  while (!review.is_done()) {
    Result<LiveObjects> read =
        cluster::ReadLive(operation, review.ObjectsToRead(), cluster::Detail::kMetadata);
    std::optional<LiveObjects> live;
    if (!FailedWith(read, ErrorCode::kForbidden)) live = TRY(std::move(read));
    for (const ObjectRef& removed : review.Confirm(live)) {
      const Result<std::vector<Node>> contents = cluster::ListDeletedWith(operation, removed);
      if (!contents && !FailedWith(contents, ErrorCode::kForbidden))
        return std::unexpected(contents.error());
      review.AddContents(removed, contents);
    }
  }
  return review.risks();
}

// What has to come before the new release. At most one of the two has entries.
struct UpgradeWork {
  std::vector<Node> crds_to_migrate;
  std::vector<Stop> stops;
};

Result<UpgradeWork> CheckUpgrade(const Operation& operation, const Request& request,
                                 const cluster::Installation& installation,
                                 const forecast::PlannedChange& change) {
  const Spec& spec = request.spec;
  const forecast::DesiredState& desired = change.desired;
  // If Git owns the files, their version is not the configuration's choice.
  if (!spec.allow_downgrade && (!spec.git_owns_files() || !change.commit.changes.empty()))
    TRY(checks::CheckIsNoDowngrade(installation, desired, spec.files.components));
  if (!checks::MayNeedMigration(installation, desired.build)) return {};
  const std::vector<Node> live = TRY(cluster::ListFluxCrds(operation, cluster::Detail::kWhole));
  Result<std::vector<Node>> crds =
      checks::FindCrdsToMigrate(live, desired.build, spec.files.components);
  if (crds && crds->empty()) return {};

  std::string why_not = ExplainWhyNoStops(spec, change);
  if (spec.is_self_managed() && installation.source["spec"]["suspend"].AsBool())
    why_not = "the root source is suspended";
  if (why_not.empty() && !request.has_chosen_stops) {
    // Controllers that are older than the CRDs would undo a migration.
    std::optional<release::Version> unfinished = checks::FindHalfInstalledRelease(installation);
    if (unfinished >= forecast::FluxVersionOf(desired.build.objects)) unfinished.reset();
    std::vector<Stop> stops = TRY(FindStops(operation, request, change, live, unfinished));
    if (!stops.empty()) return UpgradeWork{.stops = std::move(stops)};
  }
  if (!why_not.empty()) {
    crds =
        AppendNote(fmt::format("The provider cannot make a stop by itself, because {}.", why_not),
                   std::move(crds));
  }
  std::vector<Node> to_migrate = TRY(std::move(crds));
  return UpgradeWork{.crds_to_migrate = std::move(to_migrate)};
}

Result<UpgradeWork> CheckCluster(const Operation& operation, const Request& request,
                                 const cluster::Installation& installation,
                                 const forecast::PlannedChange& change,
                                 const forecast::ChangeForecast& forecast) {
  const Status effect = CheckEffectOnSync(operation, request, installation, change, forecast);
  // Pending deletions or an impossible upgrade may be the cause of that refusal, so they are
  // reported first.
  if (!FailedWith(effect, ErrorCode::kInvalid)) TRY(effect);
  const Status settled = checks::CheckNothingIsTerminating(
      TRY(cluster::ListPendingDeletions(operation, installation, forecast.former_objects.dropped)));
  // Terraform plans an update before a destroy, and pending deletions must not block that destroy.
  TRY(request.is_plan && request.prior != nullptr ? RefusalAsWarning(operation, settled) : settled);
  UpgradeWork upgrade = TRY(CheckUpgrade(operation, request, installation, change));
  TRY(effect);
  return upgrade;
}

Status CheckSyncOfSelfManagedFlux(const Operation& operation,
                                  const cluster::Installation& installation,
                                  const forecast::PlannedChange& change,
                                  const forecast::ChangeForecast& forecast) {
  operation.warnings.Add(TRY(checks::CheckPathStillBuilds(operation.build_context(), change,
                                                          installation, forecast.next_sync.after)));
  return checks::CheckStillManagesItself(change.desired, installation, forecast.next_sync);
}

Status CheckSyncOfWorkloadsOnly(const Operation& operation, const Spec& spec,
                                const cluster::Installation& installation,
                                const forecast::DesiredState& desired,
                                const forecast::ChangeForecast& forecast) {
  const Node& source = desired.build.source();
  const forecast::Forecast& after = forecast.next_sync.after;
  TRY(checks::CheckSourceSecret(
      source, ReaderFor(operation, spec, {}).SecretOf(source, "secretRef").value_or(Node())));
  operation.warnings.Add(TRY(checks::CheckSourceIsUsable(desired, installation)));
  TRY(checks::CheckOnlyProviderManagesFlux(desired.build, forecast.next_sync,
                                           forecast.kustomizations));
  operation.warnings.Add(checks::WarnOfUnbuildablePath(desired, after));
  operation.warnings.Add(checks::WarnOfFormerSync(forecast.former_objects, installation));
  return {};
}

}  // namespace

Status CheckObjects(const Operation& operation, const Spec& spec,
                    const forecast::FluxBuild& build) {
  TRY(checks::CheckBuild(build, operation.warnings));
  operation.warnings.Add(TRY(checks::CheckCloudIdentity(build, spec.files.sync.provider)));
  return CheckSetupHasNoOverlap(spec, build.objects);
}

Result<CheckedChange> Check(const Operation& operation, const Request& request,
                            AdmittedChange admitted, PendingSetup setup, SharedForecast forecast) {
  Log(LogLevel::kInfo, "checking the change against {}", operation.cluster().address());
  setup.no_longer_supplied = TRY(WithSummary(
      cluster::kCannotReadCluster,
      CheckRemovedEntries(operation, setup.no_longer_supplied, *admitted.change, *forecast)));
  UpgradeWork upgrade = TRY(WithSummary(
      cluster::kCannotReadCluster, CheckCluster(operation, request, admitted.reading.installation,
                                                *admitted.change, *forecast)));
  TRY(CheckCommit(operation, request, *admitted.change));
  return CheckedChange{std::move(admitted), std::move(setup), std::move(forecast),
                       std::move(upgrade.crds_to_migrate), std::move(upgrade.stops)};
}

Result<CheckedChange> CheckWithoutCluster(const Operation& operation, const Request& request,
                                          Reading reading, SharedChange change) {
  TRY(CheckCommit(operation, request, *change));
  TRY(reading.cluster_status);
  return CheckedChange{{std::move(reading), std::move(change)}};
}

Status CheckCommit(const Operation& operation, const Request& request,
                   const forecast::PlannedChange& change) {
  // Private keys need not be listed, since they are recognised by their form.
  std::vector<Secret> credentials = operation.environment.git.Passwords();
  if (const auto login = Cut(request.spec.registry_credentials.Reveal(), ":"))
    credentials.emplace_back(std::string(login->second));
  TRY(checks::CheckCommitHasNoSecret(change, request.spec.files, request.prior_files_spec(),
                                     credentials));
  // The files of the resource that is being replaced would pass for another cluster's.
  if (request.is_replacement) return {};
  return checks::CheckNoOtherClusterBuilds(operation.build_context(), change.commit,
                                           request.spec.files);
}

Status CheckEffectOnSync(const Operation& operation, const Request& request,
                         const cluster::Installation& installation,
                         const forecast::PlannedChange& change,
                         const forecast::ChangeForecast& forecast) {
  WarningLog& warnings = operation.warnings;
  const bool allow_prune = request.spec.allow_prune;
  TRY(checks::CheckMayMove(installation, change.desired.build));
  TRY(request.spec.is_self_managed()
          ? CheckSyncOfSelfManagedFlux(operation, installation, change, forecast)
          : CheckSyncOfWorkloadsOnly(operation, request.spec, installation, change.desired,
                                     forecast));
  warnings.Add(TRY(checks::CheckUnseenFollowers(change, forecast, allow_prune)));
  const bool were_ours = request.prior != nullptr && !change.is_new_cluster;
  std::vector<checks::LossReview> reviews =
      checks::StartLossReviews(change, installation, forecast, were_ours);
  for (checks::LossReview& review : reviews) {
    Result<Warnings> allowed =
        checks::CheckRisks(TRY(FinishReview(operation, review)), allow_prune);
    if (forecast.unattended_sync && &review == &reviews.back()) {
      allowed = AppendNote(
          "This would happen if Flux synced the merged pull request before the provider has "
          "updated "
          "secrets and config_maps. Change those in an apply of their own first.",
          std::move(allowed));
    }
    warnings.Add(TRY(std::move(allowed)));
  }
  return {};
}

Status RefusalAsWarning(const Operation& operation, Status verdict) {
  if (!FailedWith(verdict, ErrorCode::kInvalid)) return verdict;
  operation.warnings.Add(verdict.error().summary,
                         verdict.error().message + "\n\nAn apply will be refused.");
  return {};
}

}  // namespace flux::lifecycle
