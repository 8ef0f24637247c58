#include "internal/bootstrap/converge.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/install.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/leftovers.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/push.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/cluster/marking.h"
#include "internal/readiness/wait.h"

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
  if (!spec.read_only && (!change.crds_to_migrate.empty() || WritesBeforePush(request, change))) {
    TRY(change.repository.CheckWriteAccess(task));
  }
  return delta;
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
