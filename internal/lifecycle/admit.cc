#include "internal/lifecycle/admit.h"

#include <span>

#include "internal/base/file_view.h"
#include "internal/checks/identity.h"
#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/pauses.h"
#include "internal/manifests/file_record.h"

namespace flux::lifecycle {
namespace {

// Returns whether the resource leaves the cluster that is in its state.
Result<bool> CheckOwnership(const Operation& operation, const Request& request,
                            const Recognition& recognition) {
  const checks::Ownership ownership = recognition.ownership;
  if (request.prior == nullptr) {
    TRY(checks::CheckMayCreate(ownership, recognition.found));
    return false;
  }
  Status allowed = checks::CheckMayUpdate(ownership, recognition.found);
  // A plan before a destroy turns refusals into warnings. This one must stay an error, since the
  // destroy would be refused too.
  if (!allowed && request.may_precede_destroy && !recognition.is_our_cluster())
    allowed.error().code = ErrorCode::kFailed;
  TRY(allowed);
  if (ownership == checks::Ownership::kOurs) return false;
  operation.warnings.Add(
      "Bootstrapping another cluster",
      fmt::format(
          "{}. This resource {} and forgets the former cluster, whose Flux and files stay as they "
          "are.",
          checks::Describe(ownership, recognition.found),
          ownership == checks::Ownership::kNoFlux ? "installs Flux there," : "adopts that Flux,"));
  return true;
}

Result<bool> KeepsPause(const PriorState& prior, const Request& request,
                        const cluster::Installation& installation,
                        const forecast::PlannedCommit& commit,
                        std::span<const checks::Pause> pauses) {
  if (!checks::StopsRepairs(pauses)) return false;
  if (!request.spec.is_self_managed()) return request.spec.files == prior.spec.files;
  if (request.spec.git_owns_files()) return commit.changes.empty();
  if (!TRY(manifests::AreAsRecorded(commit.files, prior.file_record()))) return false;
  return commit.changes.empty() ||
         !TRY(HasFailedUpdate(*commit.base.tip.files, request.spec.files, installation));
}

}  // namespace

Result<AdmittedChange> Admit(const Operation& operation, const Request& request, Reading reading,
                             SharedChange change) {
  const cluster::Installation& installation = reading.installation;
  const FileView* tip = reading.branch.tip.files.get();
  Recognition recognition = TRY(WithSummary(
      cluster::kCannotReadCluster, Recognize(operation, request.spec, request.prior, installation,
                                             &change->desired.build, tip)));
  if (TRY(CheckOwnership(operation, request, recognition)))
    change = TRY(Render(operation, request, reading, /*is_new_cluster=*/true));

  bool keeps_pause = false;
  std::vector<checks::Pause> ended;
  if (request.prior != nullptr && !change->is_new_cluster) {
    const std::optional<forecast::FluxBuild>& in_git = change->former.build;
    const std::vector<checks::Pause> pauses = TRY(
        FindPausesOf(operation, *request.prior, installation, in_git ? &*in_git : nullptr, tip));
    keeps_pause = TRY(KeepsPause(*request.prior, request, installation, change->commit, pauses));
    // A plan has this warning from its refresh.
    if (keeps_pause && !request.is_plan)
      operation.warnings.Add({checks::DescribePauses(pauses, {})});
    if (!keeps_pause && (change->desired.followed.is_our_branch || !request.spec.is_self_managed()))
      ended = checks::FindEndedPauses(pauses, change->desired.build.objects);
  }
  return AdmittedChange{std::move(reading), std::move(change), std::move(recognition), keeps_pause,
                        std::move(ended)};
}

}  // namespace flux::lifecycle
