#include "internal/lifecycle/plan.h"

#include <algorithm>

#include "internal/base/warning.h"
#include "internal/checks/commit.h"
#include "internal/checks/missing_controllers.h"
#include "internal/checks/pauses.h"
#include "internal/checks/stalls.h"
#include "internal/checks/upgrade.h"
#include "internal/checks/variables.h"
#include "internal/cluster/access.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/pending_writes.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/planned_change.h"
#include "internal/kube/client.h"
#include "internal/lifecycle/change_list.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/converge.h"
#include "internal/lifecycle/pauses.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/read_ahead.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/stops.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/paths.h"
#include "internal/release/version.h"

namespace flux::lifecycle {
namespace {

// What the change may run into, but should not be stopped for. To add a warning, write it as a
// function in internal/checks, and call it here.
Status CollectWarnings(const Operation& operation, const Request& request,
                       const cluster::Installation& installation,
                       const forecast::PlannedChange& change, const forecast::Forecast& after) {
  WarningLog& warnings = operation.warnings;
  const manifests::FilesSpec& spec = request.spec.files;
  const forecast::FluxBuild& build = change.desired.build;
  // The commit of the resource's own failed update is nobody's edit.
  if (!TRY(HasFailedUpdate(*change.commit.base.tip.files, spec, installation))) {
    warnings.Add(TRY(checks::WarnOfOverwrittenEdits(
        change.commit, spec,
        request.prior != nullptr ? request.prior->files : manifests::RecordedFiles())));
  }
  warnings.Add(TRY(checks::WarnOfUnlistedAdditionalFiles(operation.build_context(), change.commit,
                                                         spec, after)));
  if (const std::optional<release::Version> target = forecast::FluxVersionOf(build.objects);
      target && target != forecast::FluxVersionOf(installation.controllers)) {
    const kube::ServerVersion server = TRY(operation.cluster().Version(operation.context));
    warnings.Add(checks::WarnOfOldKubernetes(*target, server.major, server.minor, server.text));
  }
  warnings.Add(checks::CheckVariables(after, installation.controllers, build.objects));
  warnings.Add(checks::CheckKindsHaveControllers(after, build.objects, installation.crds,
                                                 build.namespace_name));
  warnings.Add(checks::WarnOfUnservedVersions(after, build));
  warnings.Add(TRY(checks::WarnOfStalls(build.root(), after)));
  return {};
}

// Makes a dry run of each controller that a patch may have changed, which warns of fields that
// Kubernetes does not know.
Status WarnOfPatchedControllers(const Operation& operation,
                                const cluster::Installation& installation,
                                const forecast::PlannedChange& change) {
  const auto may_be_patch = [](const auto& file) {
    return !file.first.ends_with(manifests::kComponentsFile);
  };
  if (!change.former.build || std::ranges::none_of(change.commit.changes, may_be_patch)) return {};
  std::vector<cluster::Counterparts> patched;
  for (const Node& live : installation.controllers) {
    const Node& built = cluster::FindObject(change.desired.build.objects, ObjectRef::Of(live));
    if (!built.is_null() &&
        built != cluster::FindObject(change.former.build->objects, ObjectRef::Of(live)))
      patched.push_back({&built, &live});
  }
  TRY(cluster::CompareAll(operation, patched, change.desired.build.root()));
  return {};
}

Result<Outcome> PlannedOutcome(const Operation& operation, const Request& request,
                               const forecast::PlannedChange& change) {
  std::vector<std::string> changes = TRY(ListChanges(operation, request, change));
  return Outcome{.files = change.commit.files,
                 .objects = change.desired.digests,
                 .commit = change.commit.base.tip.id,
                 .objects_may_change = change.desired.of_our_branch().has_remote_resources(),
                 .changes = std::move(changes)};
}

}  // namespace

Result<std::optional<Outcome>> Plan(const Operation& operation, Request request) {
  request.is_plan = true;
  ReadAhead reads(operation);
  reads.StartForChange(request);
  const Result<CheckedChange> checked = PrepareChange(reads.operation(), request);
  if (!checked) {
    const Status failed = std::unexpected(checked.error());
    TRY(request.may_precede_destroy ? RefusalAsWarning(operation, failed) : failed);
    return std::nullopt;
  }
  const forecast::PlannedChange& change = *checked->change;
  const cluster::Installation& installation = checked->reading.installation;
  Outcome outcome = TRY(PlannedOutcome(operation, request, change));
  if (checked->keeps_pause) return outcome;
  operation.warnings.Add(checks::WarnOfStops(VersionsOf(checked->stops)));

  // This is only a warning, since the same apply or a pending pull request may commit the files.
  if (const Status deliverable = request.spec.delivery->CheckCanDeliver(change.commit);
      !deliverable) {
    operation.warnings.Add(deliverable.error().summary, deliverable.error().message);
  }
  if (checked->forecast)
    TRY(WithSummary(cluster::kCannotReadCluster,
                    CollectWarnings(reads.operation(), request, installation, change,
                                    checked->forecast->next_sync.after)));
  TRY(WarnOfPatchedControllers(operation, installation, change));
  outcome.ended_pauses = checked->ended_pauses;
  if (!outcome.ended_pauses.empty())
    operation.warnings.Add({checks::DescribeEndedPauses(outcome.ended_pauses)});
  return outcome;
}

Result<std::optional<Outcome>> OutcomeAt(const Operation& operation, const Request& request,
                                         const std::string& commit) {
  WarningLog given_by_the_plan;
  const Operation quiet{operation.context, operation.environment, given_by_the_plan};
  Reading reading;
  reading.repository = TRY(OpenRepository(quiet, request));
  reading.branch = TRY(reading.repository.ReadBranchAt(quiet.context, commit));
  reading.installation =
      TRY(WithSummary(cluster::kCannotReadCluster, ReadInstallation(quiet, request.spec)));
  const Result<SharedChange> change = Render(quiet, request, reading);
  if (FailedWith(change, ErrorCode::kInvalid)) return std::nullopt;
  return PlannedOutcome(quiet, request, *TRY(change));
}

}  // namespace flux::lifecycle
