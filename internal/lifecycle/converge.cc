#include "internal/lifecycle/converge.h"

#include <utility>

#include "internal/base/retry.h"
#include "internal/checks/identity.h"
#include "internal/cluster/access.h"
#include "internal/lifecycle/admit.h"
#include "internal/lifecycle/apply.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/finish.h"
#include "internal/lifecycle/forecast.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/wait.h"
#include "internal/lifecycle/writes.h"

namespace flux::lifecycle {
namespace {

constexpr int kMaxAttempts = 3;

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
  std::string_view written = kNothingChanged;  // ends the message of an error
  for (int attempt = 1;; ++attempt) {
    const CheckedChange checked = TRY(AppendNote(written, PrepareChange(operation, request)));
    if (checked.keeps_pause) return ApplySecretsOnly(operation, request, checked);
    CheckedWrites writes = TRY(AppendNote(written, CheckWrites(operation, request, checked)));

    if (TRY(Migrate(operation, checked))) written = kOnlyMigrated;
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

}  // namespace flux::lifecycle
