#include "internal/bootstrap/converge.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/direct_writes.h"
#include "internal/bootstrap/failed_update.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/install.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/leftovers.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/push.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/cluster/prune_protection.h"

namespace flux::bootstrap {
namespace {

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
  if (!spec.read_only &&
      (!change.crds_to_migrate.empty() || WritesBeforePush(request, change, delta))) {
    TRY(change.repository.CheckWriteAccess(task));
  }
  return delta;
}

// While Flux is paused, an apply that keeps its files writes only Secrets.
Result<Outcome> ConvergeSecrets(const Task& task, const Request& request, CheckedChange change) {
  Proposal& proposal = change.proposal;
  const Delta delta =
      TRY(FindSecretsDelta(task, request, change.repository, change.installation, proposal));
  if (std::ranges::any_of(delta.secrets, &SecretChange::is_source))
    TRY(TryPullCredential(task, change.repository));
  TRY(ApplyDirectly(task, proposal.goal.build, {}, {}, delta.secrets));
  Provenance provenance = request.previous->provenance;
  provenance.secret_is_foreign = delta.keeps_found_login;
  return Outcome{std::move(proposal.files), std::move(proposal.goal.digests), std::move(provenance),
                 proposal.tip.snapshot.commit};
}

std::string_view WhatRemains(const Request& request, const Proposal& proposal) {
  if (request.previous != nullptr) {
    if (AreAsRecorded(proposal.files, *request.previous).value_or(false))
      return "The state is as it was. Remove the cause, and apply again.";
    return "Git holds the change, and the state does not. Apply again to finish it, or revert it "
           "and apply.";
  }
  return "Flux's files are in Git, and what was applied of Flux stays in the cluster, but none of "
         "it is in the state. "
         "Apply again to finish. To remove it instead, apply with wait_for = \"none\", and then "
         "destroy.";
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
  return cluster::ProtectFromPruning(task, unmarked);
}

// All that follows the claim. Returns whether a login that was found in the cluster is kept.
Result<bool> InstallAll(const Task& task, const Request& request, CheckedChange& change,
                        std::optional<Delta> delta, bool is_move) {
  const std::string& ns = request.spec.namespace_name();
  const Proposal& proposal = change.proposal;
  if (const std::string text = ChangingOverride(request, proposal);
      !text.empty() && !NotesOverrideFirst(request, change)) {
    TRY(NoteUnfinishedOverride(task, ns, text));
  }
  bool keeps_found_login = false;
  // A Flux that was already at work on the previous revision can undo the first try of a move.
  const RetryPolicy if_undone{.max_attempts = 3, .retryable = cluster::IsConflict};
  const Installed installed = TRY(Retry(task.context, if_undone, [&]() -> Result<Installed> {
    if (!delta) {
      change.installation = TRY(ReadInstallation(task, ns));
      if (Repoints(change.installation, proposal.goal)) {
        is_move = true;
        TRY(AppendNote(kStillHeld, HoldRoot(task, change)));
      }
      delta = TRY(FindDelta(task, request, change.repository, change.installation, proposal,
                            change.prospect));
      TRY(HandOverFields(task, *delta));
    }
    keeps_found_login = delta->keeps_found_login;
    TRY(Protect(task, change.installation, *delta));
    const Installed done =
        TRY(Install(task, request.spec.wait_for, change.installation, proposal.goal,
                    *std::exchange(delta, std::nullopt), is_move));
    if (!done.is_deferred) TRY(WaitForSync(task, request, change.installation, proposal, done));
    return done;
  }));
  TRY(ForgetFailedUpdate(task, change.installation));
  // Flux would put back what was dropped. A refresh finds it once Flux has caught up.
  if (installed.is_deferred) return keeps_found_login;
  TRY(MarkWhatFluxApplied(task, proposal));
  TRY(WithSummary("Cannot remove what Flux no longer needs",
                  RemoveWhatIsLeft(task, request, change)));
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
    CheckedChange change = TRY(AppendNote(consequence, CheckChange(task, request)));
    if (change.keeps_pause) return ConvergeSecrets(task, request, std::move(change));
    std::optional<Delta> delta = TRY(AppendNote(consequence, CheckWrites(task, request, change)));
    Provenance provenance{
        .url = spec.files.sync.url, .branch = spec.files.sync.branch, .is_marked = true};
    provenance.push_host_keys =
        TRY(AppendNote(consequence, change.repository.HostKeysToNote(task, spec)));
    provenance.namespace_is_foreign = IsNamespaceForeign(request, change);

    for (const Node& crd : change.crds_to_migrate) {
      TRY(WithSummary("Cannot migrate Flux's stored objects", Migrate(task, crd)));
      consequence =
          "Flux's stored objects were migrated to their newest API versions, which the running "
          "Flux also reads. Nothing else was changed.";
    }
    const bool is_move = MovesFlux(change);
    if (TRY(PushSafely(task, request, change, *delta, consequence))) delta.reset();
    if (!change.proposal.changes.empty())
      consequence = "Flux's files were pushed, and are still in Git.";

    // The claim follows the push, so that a push that is refused leaves the cluster as it was.
    const Result<checks::Identity> identity =
        TakeClaim(task, change.installation, change.recognition, change.proposal.goal.build);
    if (FailedWith(identity, ErrorCode::kConflict) && attempt < kMaxAttempts) continue;
    provenance.identity = TRY(AppendNote(consequence, identity));

    const Result<bool> keeps_found_login =
        AppendNote(WhatRemains(request, change.proposal),
                   InstallAll(task, request, change, std::move(delta), is_move));
    if (!keeps_found_login && request.previous == nullptr) {
      GiveClaimBack(task, change.recognition, *identity);
    } else if (!keeps_found_login) {
      // Without the note, a revert merely waits until Flux is no longer paused.
      std::ignore = NoteFailedUpdate(ForCleanUp(task), *change.proposal.after.files, spec);
    }
    provenance.secret_is_foreign = TRY(keeps_found_login);
    return Outcome{std::move(change.proposal.files), std::move(change.proposal.goal.digests),
                   std::move(provenance), change.proposal.after.commit};
  }
}

}  // namespace flux::bootstrap
