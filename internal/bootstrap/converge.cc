#include "internal/bootstrap/converge.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/commit_check.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/install.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/removal.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/cluster/marking.h"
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
    "Flux's root Kustomization stays suspended until the move is finished. Apply again to finish "
    "it, or revert the change and apply.";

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
         (!proposal.changes.empty() && proposal.goal.followed.is_our_branch &&
          ChangesHowRootBuilds(change.installation, proposal.goal)) ||
         (!change.installation.root.is_null() && proposal.route.from != proposal.route.to);
}

Status HoldRoot(const Task& task, CheckedChange& change) {
  Installation& installation = change.installation;
  Result<Node> held =
      Hold(task, installation.root, installation.IsRunning(), change.proposal.route);
  installation.root = TRY(Titled("Cannot suspend Flux for the move", std::move(held)));
  return {};
}

// The override that this apply commits or, if it commits the default, the one that it takes away.
// Otherwise "".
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

// `installation` is as it was before any hold of ours.
Status CheckAgain(const Task& task, const Request& request, const Installation& installation,
                  CheckedChange& change) {
  change.prospect = TRY(Foresee(task, request, change.repository, installation, change.proposal));
  return change.prospect.verdict;
}

Result<Delta> CheckWrites(const Task& task, const Request& request, const CheckedChange& change) {
  const Spec& spec = request.spec;
  TRY(CheckGitHoldsFiles(task, request, change.proposal));
  Delta delta = TRY(FindDelta(task, request, change.repository, change.installation,
                              change.proposal, change.prospect));
  TRY(CheckMayInstall(task, spec, delta, change.crds_to_migrate));
  const bool url_changes = change.installation.source["spec"]["url"] !=
                           change.proposal.goal.build.source()["spec"]["url"];
  if (spec.manage_source_secret &&
      (url_changes || std::ranges::any_of(delta.secrets, &SecretChange::is_source))) {
    TRY(TryPullCredential(task, change.repository));
  }
  // Probe write access only if a cluster write comes before the push.
  if (!spec.read_only && (!change.crds_to_migrate.empty() || NotesOverrideFirst(request, change) ||
                          (NeedsHold(change) && !change.proposal.changes.empty()))) {
    TRY(change.repository.CheckWriteAccess(task));
  }
  return delta;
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
  if (proposal.goal.followed.is_our_branch) proposal.goal.followed.snapshot = std::move(pushed);
  return goal_changed;
}

// Only a refusal proves that the commit did not land.
bool IsRefusal(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated ||
         error.code == ErrorCode::kInvalid;
}

// Flux may fetch the commit at any moment, so in a move the marks and the hold come first.
Result<bool> PushSafely(const Task& task, const Request& request, CheckedChange& change,
                        Delta& delta) {
  const std::string& ns = request.spec.namespace_name();
  const Installation checked = change.installation;
  const bool holds = NeedsHold(change);
  const bool notes = NotesOverrideFirst(request, change);
  if (notes) TRY(NoteUnfinishedOverride(task, ns, ChangingOverride(request, change.proposal)));
  if (holds) {
    TRY(Protect(task, change.installation, delta));
    TRY(Noting(kStillHeld, HoldRoot(task, change)));
  }
  const auto push = [&]() -> Result<bool> {
    // The reconcile that the hold waited for may have deployed more.
    if (holds) TRY(CheckAgain(task, request, checked, change));
    return Push(task, request, checked, change);
  };
  Result<bool> pushed = push();
  if (pushed) return pushed;
  if (!IsRefusal(pushed.error()) || IsHeld(checked.root)) {
    return holds ? Noting(kStillHeld, std::move(pushed)) : pushed;
  }
  if (holds) TRY(Noting(kStillHeld, Release(task, ns)));
  if (notes) TRY(RestoreUnfinishedOverride(task, checked));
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
  if (request.previous == nullptr || !request.previous->spec.manage_source_secret ||
      request.previous->provenance.secret_is_foreign || proposal.is_new_cluster) {
    return {};
  }
  const std::string& former = request.previous->spec.files.sync.secret_name;
  const std::string& in_use = proposal.goal.build.source()["spec"]["secretRef"]["name"].AsString();
  const bool is_wanted = former == spec.files.sync.secret_name && !spec.files.anonymous;
  if (is_wanted || former == in_use) return {};
  // Other sources often borrow the bootstrap's credential.
  for (const Node& source :
       TRY(cluster::ListOrEmpty(task, {.api_version = cluster::SourceRef(ns).api_version,
                                       .kind = "GitRepository",
                                       .ns = ns}))) {
    if (source["spec"]["secretRef"]["name"].AsString() == former) return {};
  }
  return cluster::DeleteIfPresent(task, cluster::SecretRef(ns, former));
}

Status RemoveWhatIsLeft(const Task& task, const Request& request, const CheckedChange& change) {
  const std::string& ns = request.spec.namespace_name();
  const Proposal& proposal = change.proposal;
  const Prospect& prospect = change.prospect;
  TRY(RemoveComponents(task, ns, prospect.dropped));
  TRY(cluster::Unmark(task, prospect.released));
  if (!prospect.dropped.empty() || !prospect.released.empty())
    TRY(cluster::ListAsOwned(task, ns, proposal.owned));
  TRY(RemoveFormerSecret(task, request, proposal));
  if (ChangingOverride(request, proposal).empty() && !HasUnfinishedOverride(change.installation))
    return {};
  return NoteUnfinishedOverride(task, ns, "");
}

// Those that only Flux can apply, such as encrypted ones, exist once it has synced.
Status MarkWhatFluxApplied(const Task& task, const Proposal& proposal) {
  const FluxBuild& build = proposal.goal.build;
  std::vector<ObjectRef> refs;
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (proposal.owned.contains(ref) && !IsOursToApply(object, Node(), build.root()))
      refs.push_back(ref);
  }
  ObjectRefs unmarked;
  for (const auto& [ref, live] : TRY(cluster::ReadLive(task, refs, cluster::Detail::kMetadata))) {
    if (!cluster::IsProtected(live)) unmarked.insert(ref);
  }
  return cluster::Mark(task, unmarked);
}

// All that follows the claim. Returns whether a login that was found in the cluster is kept.
Result<bool> InstallAll(const Task& task, const Request& request, CheckedChange& change,
                        std::optional<Delta> delta) {
  const std::string& ns = request.spec.namespace_name();
  if (const std::string text = ChangingOverride(request, change.proposal);
      !text.empty() && !NotesOverrideFirst(request, change)) {
    TRY(NoteUnfinishedOverride(task, ns, text));
  }
  bool keeps_found_login = false;
  // A Flux that was already at work on the previous revision can undo the first try.
  const RetryPolicy if_undone{.max_attempts = 3, .retryable = cluster::IsConflict};
  TRY(Retry(task.context, if_undone, [&]() -> Status {
    if (!delta) {
      change.installation = TRY(ReadInstallation(task, ns));
      if (IsMove(change.installation, change.proposal.goal)) {
        TRY(Noting(kStillHeld, HoldRoot(task, change)));
      }
      delta = TRY(FindDelta(task, request, change.repository, change.installation, change.proposal,
                            change.prospect));
    }
    keeps_found_login = delta->keeps_found_login;
    TRY(Protect(task, change.installation, *delta));
    return InstallAndWait(task, request, change, *std::exchange(delta, std::nullopt));
  }));
  TRY(MarkWhatFluxApplied(task, change.proposal));
  TRY(Titled("Cannot remove what Flux no longer needs", RemoveWhatIsLeft(task, request, change)));
  return keeps_found_login;
}

bool IsNamespaceForeign(const Request& request, const CheckedChange& change) {
  if (request.previous != nullptr && !change.proposal.is_new_cluster)
    return request.previous->provenance.namespace_is_foreign;
  const Node& live = change.installation.namespace_object;
  return cluster::WasCreatedByOthers(live) || (!live.is_null() && !cluster::IsPartOfFlux(live) &&
                                               change.recognition.found.claim.owner.empty());
}

}  // namespace

Result<Outcome> Converge(const Task& task, const Request& request) {
  constexpr int kMaxAttempts = 3;
  const Spec& spec = request.spec;
  std::string_view consequence = kNothingChanged;
  for (int attempt = 1;; ++attempt) {
    CheckedChange change = TRY(Noting(consequence, CheckChange(task, request)));
    std::optional<Delta> delta = TRY(Noting(consequence, CheckWrites(task, request, change)));
    Provenance provenance{
        .url = spec.files.sync.url, .branch = spec.files.sync.branch, .is_marked = true};
    provenance.push_host_keys =
        TRY(Noting(consequence, change.repository.HostKeysToNote(task, spec)));
    provenance.namespace_is_foreign = IsNamespaceForeign(request, change);

    for (const Node& crd : change.crds_to_migrate) {
      TRY(Titled("Cannot migrate Flux's stored objects", Migrate(task, crd)));
    }
    if (TRY(PushSafely(task, request, change, *delta))) delta.reset();
    if (!change.proposal.changes.empty())
      consequence = "Flux's files were pushed, and are still in Git.";

    // The claim follows the push, so that a push that is refused leaves the cluster as it was.
    const Result<checks::Identity> identity =
        TakeClaim(task, change.installation, change.recognition, change.proposal.goal.build);
    if (FailedWith(identity, ErrorCode::kConflict) && attempt < kMaxAttempts) continue;
    provenance.identity = TRY(Noting(consequence, identity));

    const Result<bool> keeps_found_login = InstallAll(task, request, change, std::move(delta));
    if (!keeps_found_login && request.previous == nullptr)
      GiveClaimBack(task, change.recognition, *identity);
    provenance.secret_is_foreign = TRY(keeps_found_login);
    return Outcome{std::move(change.proposal.files), std::move(change.proposal.goal.digests),
                   std::move(provenance)};
  }
}

}  // namespace flux::bootstrap
