#include "internal/lifecycle/converge.h"

#include <utility>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/checks/identity.h"
#include "internal/cluster/access.h"
#include "internal/lifecycle/admit.h"
#include "internal/lifecycle/apply.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/finish.h"
#include "internal/lifecycle/forecast.h"
#include "internal/lifecycle/open_request.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/read_ahead.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/stops.h"
#include "internal/lifecycle/wait.h"
#include "internal/lifecycle/writes.h"

namespace flux::lifecycle {
namespace {

constexpr int kMaxAttempts = 3;

constexpr std::string_view kRequestStaysOpen =
    "An open request stays open. Apply again to wait for it, or to finish once it has been merged.";
constexpr std::string_view kMerged =
    "The pull request has been merged, and this apply has not acted on it. A running Flux will "
    "still "
    "apply the merge at its next sync, unless you revert the merge or suspend Flux first.";

// A Flux that was already reconciling the previous revision can undo the first attempt at a move.
Result<AppliedChange> ApplyAndWait(const Operation& operation, const Request& request,
                                   const DeliveredChange& delivered, ClusterWork work) {
  TRY(LabelOverrideOfNewInstall(operation, request, delivered.checked));
  bool is_outdated = delivered.is_work_outdated;
  bool is_move = work.is_move;
  const auto attempt = [&]() -> Result<AppliedChange> {
    if (std::exchange(is_outdated, true))
      work = TRY(FindWorkAgain(operation, request, delivered.checked, is_move));
    is_move = work.is_move;
    AppliedChange applied = TRY(Apply(operation, request, delivered, std::move(work)));
    TRY(Wait(operation, request, delivered, applied));
    return applied;
  };
  AppliedChange applied =
      TRY(Retry(operation.context, {.max_attempts = kMaxAttempts, .retryable = cluster::IsConflict},
                attempt));
  TRY(RemoveLeftovers(operation, request, delivered, applied));
  return applied;
}

// A request was merged, but not with the files that `commit` wants.
std::unexpected<Error> RefuseOtherMerge(const forecast::PlannedCommit& commit) {
  std::vector<std::string> paths;
  for (const auto& [path, content] : commit.changes) paths.push_back(path);
  return Refuse(
      "The merge differs from the configuration",
      fmt::format("The pull request was merged, but on branch {} these files are not what "
                  "the configuration renders:{}\n\nSomeone has edited the request or the "
                  "branch. Put the edit in the configuration, or apply again to get a "
                  "request that takes it back.",
                  Quote(commit.base.name), Bullets(paths)));
}

// Has the commit merged, and then checks what was really merged. Adds to `request` what that check
// and any later one must know, and keeps `written` true.
Result<CheckedChange> MergeAndCheck(const Operation& operation, Request& request,
                                    const CheckedChange& checked, std::string& written) {
  const CheckedWrites writes = TRY(AppendNote(written, CheckWrites(operation, request, checked)));
  if (TRY(Migrate(operation, checked)) && written == kNothingChanged) written = kOnlyMigrated;
  Result<delivery::Delivered> merged = DeliverForMerge(operation, request, checked, writes.pending);
  if (!merged && IsContextEnd(merged.error()))
    merged = AppendNote(kRequestStaysOpen, std::move(merged));
  const std::string_view in_cluster =
      written == kNothingChanged ? "Flux was not changed." : std::string_view(written);
  request.undo_of_additions = TRY(AppendNote(in_cluster, std::move(merged))).undo_of_additions;

  written = kMerged;
  request.has_chosen_stops = true;
  CheckedChange rechecked = TRY(AppendNote(written, PrepareChange(operation, request)));
  const forecast::PlannedCommit& commit = rechecked.change->commit;
  if (!commit.changes.empty()) return AppendNote<CheckedChange>(written, RefuseOtherMerge(commit));
  return rechecked;
}

// Makes a change that needs no stop. `written` says what this apply has done so far, and ends the
// message of an error.
Result<Outcome> MakeChange(const Operation& operation, Request request, CheckedChange checked,
                           std::string written) {
  for (int attempt = 1;; ++attempt) {
    if (attempt > 1) {
      request.has_chosen_stops = true;
      checked = TRY(AppendNote(written, PrepareChange(operation, request)));
    }
    if (!checked.keeps_pause && request.spec.delivery->needs_merge() &&
        !checked.change->commit.has_nothing_to_deliver()) {
      checked = TRY(MergeAndCheck(operation, request, checked, written));
    } else {
      TRY(AppendNote(written, WithdrawUnmerged(operation, request, checked)));
    }
    if (checked.keeps_pause) return ApplySecretsOnly(operation, request, checked);
    CheckedWrites writes = TRY(AppendNote(written, CheckWrites(operation, request, checked)));

    if (TRY(Migrate(operation, checked)) && written == kNothingChanged) written = kOnlyMigrated;
    DeliveredChange delivered =
        TRY(Deliver(operation, request, checked, std::move(writes.pending), written));
    if (!delivered.checked.change->commit.changes.empty()) written = kFilesDelivered;
    // The claim follows the delivery, so that a refused push leaves the cluster as it was.
    const Result<checks::Identity> claimed =
        TakeClaim(operation, checked.reading.installation, checked.recognition,
                  delivered.checked.change->desired.build);
    if (FailedWith(claimed, ErrorCode::kConflict) && attempt < kMaxAttempts) continue;
    const checks::Identity identity = TRY(AppendNote(written, claimed));

    const Result<AppliedChange> applied =
        ApplyAndWait(operation, request, delivered, std::move(delivered.work));
    if (!applied)
      return std::unexpected(
          RecordFailure(operation, request, delivered, identity, applied.error()));
    return OutcomeOf(std::move(writes.record), delivered, identity, *applied);
  }
}

Result<Outcome> MakeStep(const Operation& operation, Request request, const std::string& written) {
  request.has_chosen_stops = true;
  CheckedChange checked = TRY(AppendNote(written, PrepareChange(operation, request)));
  return MakeChange(operation, std::move(request), std::move(checked), written);
}

// Every step starts from the same prior state, as it would after an interruption.
Result<Outcome> UpgradeThrough(const Operation& operation, const Request& request,
                               const std::vector<Stop>& stops) {
  // The supplied objects that the change removes stay until its last step.
  std::optional<PriorState> prior;
  if (request.prior != nullptr) prior.emplace(*request.prior).spec.supplied.clear();
  std::string written(kNothingChanged);
  for (const Stop& stop : stops) {
    const std::string version = stop.version.ToString();
    Spec spec = request.spec;
    spec.files = stop.files;
    // The user's own manifests may need API versions that only a later release has.
    spec.wait_for = WaitFor::kControllers;
    Log(LogLevel::kInfo, "stopping at Flux {} on the way", version);
    TRY(AppendNote(fmt::format("This was the upgrade's stop at Flux {}.", version),
                   MakeStep(operation, {spec, prior ? &*prior : nullptr}, written)));
    written =
        fmt::format("The upgrade has reached Flux {}. Apply again to go on from there.", version);
  }
  return MakeStep(operation, request, written);
}

}  // namespace

Result<CheckedChange> PrepareChange(const Operation& operation, const Request& request) {
  Reading reading = TRY(Read(operation, request));
  SharedChange change = TRY(Render(operation, request, reading));
  TRY(CheckObjects(operation, request.spec, change->desired.build));
  // The plan of the resource that is being replaced has already checked the cluster.
  if (!reading.cluster_status || request.is_replacement)
    return CheckWithoutCluster(operation, request, std::move(reading), std::move(change));
  AdmittedChange admitted = TRY(Admit(operation, request, std::move(reading), std::move(change)));
  PendingSetup setup =
      TRY(WithSummary(cluster::kCannotReadCluster, CheckSetup(operation, request, admitted)));
  // During a pause of the root, other Kustomizations still read their variables.
  if (admitted.keeps_pause && !setup.changes_supplied())
    return CheckedChange{std::move(admitted), std::move(setup)};
  SharedForecast forecast =
      TRY(WithSummary(cluster::kCannotReadCluster,
                      ForecastChange(operation, request, admitted.reading, *admitted.change)));
  return Check(operation, request, std::move(admitted), std::move(setup), std::move(forecast));
}

Result<Outcome> Converge(const Operation& operation, const Request& request) {
  ReadAhead reads(operation);
  reads.StartForChange(request);
  CheckedChange checked =
      TRY(AppendNote(kNothingChanged, PrepareChange(reads.operation(), request)));
  if (!checked.stops.empty()) return UpgradeThrough(operation, request, checked.stops);
  return MakeChange(reads.operation(), request, std::move(checked), std::string(kNothingChanged));
}

}  // namespace flux::lifecycle
