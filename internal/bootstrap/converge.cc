#include "internal/bootstrap/converge.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/install.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/readiness/wait.h"

namespace flux::bootstrap {
namespace {

template <typename T>
Result<T> Noting(std::string_view consequence, Result<T> result) {
  if (!result) result.error().message.append("\n\n").append(consequence);
  return result;
}

constexpr std::string_view kNothingChanged = "Nothing was changed.";
constexpr std::string_view kStillHeld =
    "Flux's root Kustomization stays suspended, so that it prunes nothing in mid-move. Apply again "
    "to finish the move and resume it.";

std::string CommitMessage(const Request& request, const Proposal& proposal) {
  const std::optional<release::Version> version = FluxVersionOf(proposal.goal.build.objects);
  const bool names_version = version && proposal.goal.followed.is_our_branch;
  return fmt::format("{} Flux {}manifests", request.previous == nullptr ? "Add" : "Update",
                     names_version ? version->ToString() + " " : "");
}

// A commit that takes Flux's files elsewhere is a move too, even if the root's path covers both.
bool NeedsHold(const CheckedChange& change) {
  const Proposal& proposal = change.proposal;
  return IsMove(change.installation, proposal.goal) ||
         (!change.installation.root.is_null() && proposal.route.from != proposal.route.to);
}

Status HoldRoot(const Task& task, CheckedChange& change) {
  Installation& installation = change.installation;
  Result<Node> held =
      Hold(task, installation.root, installation.IsRunning(), change.proposal.route);
  installation.root = TRY(Titled("Cannot suspend Flux for the move", std::move(held)));
  return {};
}

Result<Delta> CheckWrites(const Task& task, const Request& request, const CheckedChange& change) {
  const Spec& spec = request.spec;
  TRY(CheckGitHoldsFiles(task, request, change.proposal));
  Delta delta = TRY(FindDelta(task, spec, change.repository, change.installation, change.proposal));
  TRY(CheckMayInstall(task, spec, delta, change.crds_to_migrate));
  const bool url_changes = change.installation.source["spec"]["url"] !=
                           change.proposal.goal.build.source()["spec"]["url"];
  if (spec.manage_source_secret &&
      (url_changes || std::ranges::any_of(delta.secrets, &SecretChange::is_source))) {
    TRY(TryPullCredential(task, change.repository));
  }
  // Otherwise the push is the first write, and speaks for itself.
  if (!spec.read_only && (!change.crds_to_migrate.empty() ||
                          (NeedsHold(change) && !change.proposal.changes.empty()))) {
    TRY(change.repository.CheckWriteAccess(task));
  }
  return delta;
}

// Returns whether someone else's commit changed the goal on the way.
Result<bool> Push(const Task& task, const Request& request, CheckedChange& change) {
  Proposal& proposal = change.proposal;
  if (proposal.tip.exists && proposal.changes.empty()) return false;
  bool goal_changed = false;
  const auto decide = [&](const git::BranchTip& tip) -> Result<git::Change> {
    if (tip.snapshot.commit != proposal.tip.snapshot.commit) {
      const ObjectDigests checked = std::move(proposal.goal.digests);
      proposal = TRY(Propose(task, change.repository, request, change.files, tip));
      TRY(CheckPruning(task, request, change.installation, proposal));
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
  if (proposal.goal.followed.is_our_branch) proposal.goal.followed.snapshot = std::move(pushed);
  return goal_changed;
}

// Only a refusal proves that the commit did not land.
bool IsRefusal(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated ||
         error.code == ErrorCode::kInvalid;
}

// Flux may fetch the commit at any moment, so the hold comes first.
Result<bool> PushSafely(const Task& task, const Request& request, CheckedChange& change) {
  const bool was_held = IsHeld(change.installation.root);
  const bool holds = NeedsHold(change);
  if (holds) TRY(Noting(kStillHeld, HoldRoot(task, change)));
  const auto push = [&]() -> Result<bool> {
    // The reconcile that the hold waited for may have deployed more.
    if (holds) TRY(CheckPruning(task, request, change.installation, change.proposal));
    return Push(task, request, change);
  };
  Result<bool> pushed = push();
  if (pushed) return pushed;
  if (!IsRefusal(pushed.error()) || was_held) {
    return holds ? Noting(kStillHeld, std::move(pushed)) : pushed;
  }
  if (holds) TRY(Noting(kStillHeld, Release(task, request.spec.namespace_name())));
  return Noting(kNothingChanged, std::move(pushed));
}

Status InstallAndWait(const Task& task, const Request& request, const CheckedChange& change,
                      Delta delta) {
  const Installation& installation = change.installation;
  const bool is_held = IsHeld(installation.root);
  if (!is_held && !installation.source.is_null() && !change.proposal.changes.empty()) {
    // A controller that we restart must not find the old revision, and undo us from it.
    TRY(readiness::RequestReconcile(task.context, task.cluster(),
                                    ObjectRef::Of(installation.source)));
  }
  const Status installed = Install(task, installation, change.proposal.goal, std::move(delta));
  TRY(is_held ? Noting(kStillHeld, installed) : installed);
  return WaitForSync(task, request, installation, change.proposal);
}

Status RemoveFormerSecret(const Task& task, const Request& request, const Proposal& proposal) {
  const Spec& spec = request.spec;
  const std::string& ns = spec.namespace_name();
  if (request.previous == nullptr || !request.previous->spec.manage_source_secret) return {};
  const std::string& former = request.previous->spec.files.sync.secret_name;
  const std::string& in_use = proposal.goal.build.source()["spec"]["secretRef"]["name"].AsString();
  const bool is_wanted = former == spec.files.sync.secret_name && !spec.files.anonymous;
  if (is_wanted || former == in_use) return {};
  // Other sources often borrow the bootstrap's credential.
  for (const Node& source : TRY(ListOrEmpty(
           task, {.api_version = SourceRef(ns).api_version, .kind = "GitRepository", .ns = ns}))) {
    if (source["spec"]["secretRef"]["name"].AsString() == former) return {};
  }
  return DeleteIfPresent(task, SecretRef(ns, former));
}

}  // namespace

Result<Outcome> Converge(const Task& task, const Request& request) {
  CheckedChange change = TRY(Noting(kNothingChanged, CheckChange(task, request)));
  std::optional<Delta> delta = TRY(Noting(kNothingChanged, CheckWrites(task, request, change)));
  const Node& live_namespace = change.installation.namespace_object;
  const bool namespace_is_foreign =
      request.previous != nullptr ? request.previous->namespace_is_foreign
                                  : (!live_namespace.is_null() && !IsPartOfFlux(live_namespace)) ||
                                        WasCreatedByOthers(live_namespace);

  for (const Node& crd : change.crds_to_migrate) {
    TRY(Titled("Cannot migrate Flux's stored objects", Migrate(task, crd)));
  }
  if (TRY(PushSafely(task, request, change))) delta.reset();

  // A Flux that was already at work on the previous revision can undo the first try.
  const RetryPolicy if_undone{.max_attempts = 3, .retryable = IsConflict};
  TRY(Retry(task.context, if_undone, [&]() -> Status {
    if (!delta) {
      change.installation = TRY(ReadInstallation(task, request.spec.namespace_name()));
      if (IsMove(change.installation, change.proposal.goal)) {
        TRY(Noting(kStillHeld, HoldRoot(task, change)));
      }
      delta = TRY(
          FindDelta(task, request.spec, change.repository, change.installation, change.proposal));
    }
    return InstallAndWait(task, request, change, *std::exchange(delta, std::nullopt));
  }));
  constexpr std::string_view kCannotRemove = "Cannot remove what Flux no longer needs";
  TRY(Titled(kCannotRemove,
             RemoveComponents(task, request.spec.namespace_name(),
                              DroppedParts(request, change.installation, change.proposal))));
  TRY(Titled(kCannotRemove, RemoveFormerSecret(task, request, change.proposal)));
  return Outcome{std::move(change.files), std::move(change.proposal.goal.digests),
                 namespace_is_foreign};
}

}  // namespace flux::bootstrap
