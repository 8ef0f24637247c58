#include "internal/bootstrap/push.h"

#include <algorithm>

#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/commit_check.h"
#include "internal/bootstrap/direct_writes.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/upgrade.h"

namespace flux::bootstrap {
namespace {

std::string CommitMessage(const Request& request, const Proposal& proposal) {
  const std::optional<release::Version> version = FluxVersionOf(proposal.goal.build.objects);
  const bool names_version = version && proposal.goal.followed.is_our_branch;
  return fmt::format("{} Flux {}manifests", request.previous == nullptr ? "Add" : "Update",
                     names_version ? version->ToString() + " " : "");
}

bool NeedsHold(const CheckedChange& change) {
  const Proposal& proposal = change.proposal;
  return MovesFlux(change) || (!proposal.changes.empty() && proposal.goal.followed.is_our_branch &&
                               ChangesHowRootBuilds(change.installation, proposal.goal));
}

// `installation` is as it was before any hold of ours.
Status CheckAgain(const Task& task, const Request& request, const Installation& installation,
                  CheckedChange& change) {
  change.prospect = TRY(Foresee(task, request, change.repository, installation, change.proposal));
  return change.prospect.verdict;
}

// Returns whether someone else's commit changed the goal on the way.
Result<bool> Push(const Task& task, const Request& request,
                  const Installation& checked_installation, CheckedChange& change) {
  Proposal& proposal = change.proposal;
  if (proposal.tip.exists && proposal.changes.empty()) return false;
  bool goal_changed = false;
  const auto decide = [&](const git::BranchTip& tip) -> Result<git::Change> {
    if (tip.snapshot.commit != proposal.tip.snapshot.commit) {
      const ObjectDigests checked = std::move(proposal.goal.digests);
      proposal = TRY(Propose(task, change.repository, request, change.installation, tip,
                             proposal.is_new_cluster));
      TRY(CheckCommit(task, request, proposal));
      TRY(CheckAgain(task, request, checked_installation, change));
      goal_changed |= proposal.goal.digests != checked;
    }
    return git::Change{proposal.changes, CommitMessage(request, proposal)};
  };
  Result<git::CommitOutcome> outcome = change.repository.Commit(task, decide);
  if (FailedWith(outcome, ErrorCode::kForbidden)) {
    outcome.error().message +=
        "\n\nIf the branch is protected, commit the files of the flux_manifests data source by "
        "another route, and set git_mode = \"read_only\".";
  }
  git::Snapshot pushed = TRY(std::move(outcome)).snapshot;
  proposal.after.commit = pushed.commit;
  if (proposal.goal.followed.is_our_branch) proposal.goal.followed.snapshot = std::move(pushed);
  return goal_changed;
}

// Only a refusal proves that the commit did not land.
bool IsRefusal(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated ||
         error.code == ErrorCode::kInvalid;
}

}  // namespace

bool MovesFlux(const CheckedChange& change) {
  const Proposal& proposal = change.proposal;
  return IsMove(change.installation, proposal.goal) ||
         (!change.installation.root.is_null() && proposal.route.from != proposal.route.to);
}

bool WritesBeforePush(const Request& request, const CheckedChange& change, const Delta& delta) {
  return NotesOverrideFirst(request, change) ||
         (!change.proposal.changes.empty() &&
          (NeedsHold(change) ||
           std::ranges::any_of(delta.objects, &PendingObject::needs_hand_over)));
}

Result<bool> PushSafely(const Task& task, const Request& request, CheckedChange& change,
                        Delta& delta, std::string_view consequence) {
  const std::string& ns = request.spec.namespace_name();
  const Installation checked = change.installation;
  const bool moves = MovesFlux(change);
  const bool holds = NeedsHold(change);
  const bool notes = NotesOverrideFirst(request, change);
  if (notes) TRY(NoteUnfinishedOverride(task, ns, ChangingOverride(request, change.proposal)));
  TRY(HandOverFields(task, delta));
  const auto push = [&]() -> Result<bool> {
    if (holds) {
      TRY(Protect(task, change.installation, delta));
      TRY(HoldRoot(task, change));
      // The reconcile that the hold waited for may have deployed more.
      TRY(CheckAgain(task, request, checked, change));
    }
    return Push(task, request, checked, change);
  };
  Result<bool> pushed = push();
  if (pushed) return pushed;

  const bool is_undone = IsRefusal(pushed.error()) && !IsHeld(checked.root);
  if (holds && ((moves && !is_undone) || !Release(ForCleanUp(task), ns)))
    return AppendNote(kStillHeld, std::move(pushed));
  if (!is_undone) return pushed;
  if (notes) TRY(RestoreUnfinishedOverride(task, checked));
  return AppendNote(consequence, std::move(pushed));
}

Status HoldRoot(const Task& task, CheckedChange& change) {
  Installation& installation = change.installation;
  Result<Node> held =
      Hold(task, installation.root, installation.IsRunning(), change.proposal.route);
  installation.root = TRY(WithSummary("Cannot suspend Flux for the change", std::move(held)));
  return {};
}

std::string ChangingOverride(const Request& request, const Proposal& proposal) {
  const std::string path =
      PathsOf(request.spec.files).value_or(manifests::FilePaths()).kustomization;
  if (!proposal.files.contains(path) || !proposal.changes.contains(path)) return "";
  if (!request.spec.files.kustomization_override.empty()) return proposal.files.at(path);
  const bool had_override =
      request.previous != nullptr && !request.previous->spec.files.kustomization_override.empty();
  return had_override && proposal.wrote_former_kustomization
             ? KustomizationText(request.previous->spec.files)
             : "";
}

bool NotesOverrideFirst(const Request& request, const CheckedChange& change) {
  return !change.installation.root.is_null() && !ChangingOverride(request, change.proposal).empty();
}

}  // namespace flux::bootstrap
