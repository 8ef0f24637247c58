#include "internal/lifecycle/apply.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "internal/cluster/apply.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/pending_writes.h"
#include "internal/cluster/prune_protection.h"
#include "internal/cluster/reconcile.h"
#include "internal/cluster/suspending.h"
#include "internal/cluster/suspension.h"
#include "internal/cluster/sync_removal.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/move.h"
#include "internal/lifecycle/wait.h"
#include "internal/lifecycle/writes.h"
#include "internal/manifests/deployment.h"
#include "internal/readiness/status.h"
#include "internal/readiness/wait.h"
#include "internal/source/ref_choice.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {
namespace {

constexpr std::string_view kNotReady = "Flux is not ready";

std::vector<Node> ArgumentsApartFromLogging(const Node& controller) {
  std::vector<Node> arguments = manifests::Manager(controller)["args"].items();
  std::erase_if(arguments,
                [](const Node& argument) { return argument.AsString().starts_with("--log-"); });
  return arguments;
}

// Whether a controller that gets this change has yet to show that it can do its work.
bool MayBehaveDifferently(const cluster::PendingObject& controller) {
  const auto is_arguments = [](const std::string& field) {
    return field.ends_with("[manager].args");
  };
  if (controller.is_created() || !std::ranges::all_of(controller.fields, is_arguments)) return true;
  return !controller.fields.empty() &&
         ArgumentsApartFromLogging(controller.built) != ArgumentsApartFromLogging(controller.live);
}

bool ChangesVariables(const cluster::PendingObject& object) {
  return object.holds_variables && object.has_visible_change();
}

class Applier {
 public:
  Applier(const Operation& operation, WaitFor wait_for, const DeliveredChange& delivered,
          ClusterWork work)
      : operation_(operation),
        delivered_(delivered),
        build_(delivered.checked.change->desired.build),
        installation_(std::move(work.installation)),
        pending_(std::move(work.pending)),
        source_(build_.source_ref()),
        root_(cluster::RootRef(build_.namespace_name)),
        source_controller_(
            cluster::ControllerRef(build_.namespace_name, cluster::kSourceController)),
        is_move_(work.is_move),
        may_wait_(is_move_ || wait_for != WaitFor::kNone),
        is_suspended_(build_.has_sync() && cluster::IsSuspendedByProvider(installation_.root)) {}

  bool is_suspended() const { return is_suspended_; }

  Result<AppliedChange> Run() {
    AppliedChange applied{installation_, pending_.secrets.keeps_found_login};
    const CheckedChange& checked = delivered_.checked;
    // Until it is gone, the root could put back the Flux that it has been applying.
    if (checked.forecast->former_objects.ends_sync && !installation_.root.is_null())
      TRY(cluster::DeleteRootAndKeepWorkloads(operation_, installation_));
    TRY(ApplySetup(operation_, checked.setup));
    // Nothing tells a Kustomization that its variables or its decryption key have changed.
    applied.root_is_outdated = !installation_.root.is_null() && !checked.setup.supplied.empty();

    if (!HasLiveSource() || !checked.change->desired.is_applied_by_flux()) {
      if (!build_.is_self_managed && !installation_.root.is_null())
        applied.root_is_outdated |= OutdatesRoot();
      TRY(ApplyWithoutFlux());
      applied.source_is_current = !HasLiveSource();
      return applied;
    }
    return ApplyThroughFlux(std::move(applied));
  }

 private:
  Status ApplyWithoutFlux() {
    if (is_suspended_ || WouldCreateRootOverOldArtifact()) {
      if (is_suspended_) TRY(DisableRootPathIfRefChanges());
      TRY(ApplyIf([&](const cluster::PendingObject& object) { return object.ref() != root_; }));
      TRY(RemoveRefsSetByHand());
      TRY(WaitForSource(operation_, delivered_));
    } else if (HasLiveSource()) {
      TRY(readiness::RequestReconcile(operation_.context, operation_.cluster(), source_));
    }
    TRY(ApplyRest());
    return Resume();
  }

  Result<AppliedChange> ApplyThroughFlux(AppliedChange applied) {
    const source::RootSource& root_source = *delivered_.root_source;
    const bool root_is_outdated = applied.root_is_outdated || OutdatesRoot();
    const bool source_changes = ShowsChange(source_) || ShowsChange(source_controller_);
    const bool changes_variables = std::ranges::any_of(pending_.objects, ChangesVariables);
    const bool had_revision =
        !is_move_ &&
        root_source.IsAt(installation_.source["status"]["artifact"]["revision"].AsString());

    TRY(ApplySecrets());
    if (!had_revision && !TRY(BringSourceToRevision())) {
      TRY(Resume());
      applied.is_deferred = true;
      return applied;
    }
    TRY(ApplyIf(ChangesVariables));
    applied.source_is_current = !source_changes && !had_revision;
    applied.root_is_outdated = root_is_outdated || (changes_variables && !is_suspended_);
    applied.revision_is_new =
        !root_source.IsAt(installation_.root["status"]["lastAppliedRevision"].AsString());

    const bool writes_root = is_suspended_ || installation_.root.is_null() ||
                             cluster::IsStopped(installation_.root) ||
                             forecast::BuildsDifferently(installation_.root, build_.root());
    if (writes_root) TRY(ApplySyncObject(root_));
    TRY(Resume());
    // Without source-controller, kustomize-controller cannot download the artifact.
    if (had_revision && !SourceControllerWasRunning()) TRY(ApplyRest());
    TRY(LetFluxApplyRest(/*was_triggered=*/!had_revision || writes_root));
    return applied;
  }

  // Returns false if the source keeps an earlier revision, from which Flux would undo any write.
  Result<bool> BringSourceToRevision() {
    if (StaysStopped(source_, "spec.suspend")) return Defer("is suspended");
    if (is_move_ || cluster::IsStopped(installation_.source)) {
      TRY(SuspendOnce());
      TRY(DisableRootPathIfRefChanges());
      TRY(ApplySyncObject(source_));
      TRY(RemoveRefsSetByHand());
    }
    // Every Kustomization builds as soon as the source has the revision, with whichever variables
    // it then finds.
    if (std::ranges::any_of(pending_.objects, ChangesVariables)) {
      TRY(SuspendOnce());
      TRY(ApplyIf(ChangesVariables));
    }
    const bool is_served = SourceControllerWasRunning();
    const cluster::FetchOutcome fetch =
        is_served ? TRY(WithSummary(kNotReady, cluster::TryFetch(operation_, installation_.source,
                                                                 AcceptsDelivered())))
                  : cluster::FetchOutcome::kUnanswered;
    if (fetch == cluster::FetchOutcome::kDone) return true;
    // Without source-controller there is no artifact from which Flux could undo anything.
    if (!is_served && (!may_wait_ || StaysStopped(source_controller_, "spec.replicas"))) {
      TRY(ApplyRest());
      return true;
    }
    TRY(RepairSource(fetch));
    if (!may_wait_) return Defer("has not fetched the change");
    TRY(WaitForSource(operation_, delivered_));
    return true;
  }

  // A source that could fetch until now needs at most its own new spec. Otherwise any part of Flux
  // may be the cause, apart from the other controllers.
  Status RepairSource(cluster::FetchOutcome fetch) {
    const bool was_working =
        fetch == cluster::FetchOutcome::kFailed &&
        readiness::StatusOf(installation_.source).state != readiness::State::kFailing;
    const auto may_help = [&](const cluster::PendingObject& object) {
      const ObjectRef ref = object.ref();
      if (ref == source_) return true;
      return !was_working && ref != root_ &&
             (ref == source_controller_ || !cluster::IsController(object.built)) && object.is_owned;
    };
    if (std::ranges::none_of(pending_.objects, may_help)) return {};
    TRY(SuspendOnce());
    return ApplyIf(may_help);
  }

  Status LetFluxApplyRest(bool was_triggered) {
    if (!installation_.IsRunning()) return ApplyRest();
    // Flux creates these from Git, where they have no prune label.
    ObjectRefs created;
    for (const cluster::PendingObject& object : pending_.objects) {
      if (object.is_owned && object.is_created()) created.insert(object.ref());
    }
    pending_.objects = TRY(
        WithSummary(kNotReady, cluster::LetFluxApply(operation_, build_.root(), AcceptsDelivered(),
                                                     std::move(pending_.objects), was_triggered)));
    TRY(ApplyRest());
    return cluster::ProtectFromPruning(operation_, created);
  }

  // Whether the pending objects make the root's present status worthless.
  bool OutdatesRoot() const {
    const cluster::PendingObject* controller =
        Find(cluster::ControllerRef(root_.ns, cluster::kKustomizeController));
    return ShowsChange(source_) || (controller != nullptr && MayBehaveDifferently(*controller));
  }

  // A source that was kept for other Kustomizations serves its former revision until it fetches.
  bool WouldCreateRootOverOldArtifact() const {
    return !build_.is_self_managed && installation_.root.is_null() && HasLiveSource() &&
           !installation_.source["status"]["artifact"].is_null();
  }

  // The installation's source may be of another kind than the one that is wanted.
  bool HasLiveSource() const {
    return !installation_.source.is_null() && ObjectRef::Of(installation_.source) == source_;
  }

  bool Defer(std::string_view why) const {
    operation_.warnings.Add(
        "Flux has not applied the change yet",
        fmt::format("{} {}. The change is in Git, and a running Flux will apply it once that "
                    "source has fetched it. If it adds or drops objects, the plan will then show "
                    "one more update, which labels or deletes them.",
                    source_.ToString(), why));
    return false;
  }

  // Applies the pending objects that `is_wanted` chooses, and the Secrets if they are still
  // pending.
  template <typename Predicate>
  Status ApplyIf(const Predicate& is_wanted) {
    const auto taken = std::ranges::stable_partition(pending_.objects, std::not_fn(is_wanted));
    TRY(cluster::ApplyDirectly(operation_, build_.applier(), pending_.listed, taken,
                               std::exchange(pending_.secrets.changes, {})));
    pending_.objects.erase(taken.begin(), taken.end());
    return {};
  }

  Status ApplySecrets() {
    return ApplyIf([](const cluster::PendingObject&) { return false; });
  }

  Status ApplyRest() {
    return ApplyIf([](const cluster::PendingObject&) { return true; });
  }

  // The object's CRD is applied with it, since the same change may add the fields that it uses.
  Status ApplySyncObject(const ObjectRef& ref) {
    if (!ShowsChange(ref) && !(Find(ref) != nullptr && is_suspended_)) return {};
    return ApplyIf([&](const cluster::PendingObject& object) {
      const Node& spec = object.built["spec"];
      return object.ref() == ref ||
             (kube::IsCrd(object.built) && spec["group"].AsString() == ref.group() &&
              spec["names"]["kind"].AsString() == ref.kind);
    });
  }

  Status SuspendOnce() {
    if (is_suspended_ || installation_.root.is_null() || !installation_.IsRunning()) return {};
    is_suspended_ = true;
    TRY(SuspendRootFor(operation_, installation_, {}));
    return {};
  }

  Status Resume() {
    if (!is_suspended_) return {};
    TRY(cluster::ResumeRoot(operation_, root_.ns));
    is_suspended_ = false;
    return {};
  }

  Status DisableRootPathIfRefChanges() const {
    if (source::FollowSameRef(installation_.source, build_.source()) || Find(root_) == nullptr)
      return {};
    return cluster::DisablePath(operation_, installation_.root);
  }

  Status RemoveRefsSetByHand() const {
    if (!HasLiveSource() ||
        !cluster::MayApplyDirectly(build_.source(), installation_.source, build_.applier()))
      return {};
    return cluster::RemoveOtherRefs(operation_, installation_.source, build_.source());
  }

  cluster::AcceptsRevision AcceptsDelivered() const {
    return [this](std::string_view revision) {
      return delivered_.root_source->Accepts(operation_.context, revision);
    };
  }

  bool SourceControllerWasRunning() const {
    return cluster::FindObject(installation_.controllers,
                               source_controller_)["status"]["readyReplicas"]
               .AsInt() > 0;
  }

  // Whether the live object would still be suspended, or scaled to zero, once it has been applied.
  bool StaysStopped(const ObjectRef& ref, std::string_view field) const {
    if (!cluster::IsStopped(cluster::FindObject(installation_.Objects(), ref))) return false;
    const cluster::PendingObject* object = Find(ref);
    return object == nullptr || std::ranges::count(object->fields, field) == 0;
  }

  bool ShowsChange(const ObjectRef& ref) const {
    const cluster::PendingObject* object = Find(ref);
    return object != nullptr && object->has_visible_change();
  }

  const cluster::PendingObject* Find(const ObjectRef& ref) const {
    const auto found = std::ranges::find(pending_.objects, ref, &cluster::PendingObject::ref);
    return found == pending_.objects.end() ? nullptr : &*found;
  }

  const Operation& operation_;
  const DeliveredChange& delivered_;
  const forecast::FluxBuild& build_;
  const cluster::Installation installation_;
  cluster::PendingWrites pending_;  // what has not been applied yet
  const ObjectRef source_;
  const ObjectRef root_;
  const ObjectRef source_controller_;
  const bool is_move_;
  const bool may_wait_;
  bool is_suspended_;
};

}  // namespace

Result<AppliedChange> Apply(const Operation& operation, const Request& request,
                            const DeliveredChange& delivered, ClusterWork work) {
  if (!work.is_protected)
    TRY(cluster::ProtectLiveObjects(operation, work.installation.root, work.pending));
  const bool is_move = work.is_move;
  Applier applier(operation, request.spec.wait_for, delivered, std::move(work));
  Result<AppliedChange> applied = applier.Run();
  if (applied || !applier.is_suspended()) return applied;
  if (!is_move && cluster::ResumeRoot(operation.ForCleanUp(), request.spec.namespace_name()))
    return applied;
  return AppendNote(kStillSuspended, std::move(applied));
}

Result<ClusterWork> FindWorkAgain(const Operation& operation, const Request& request,
                                  const CheckedChange& checked, bool was_move) {
  cluster::Installation installation = TRY(ReadInstallation(operation, request.spec));
  const bool repoints = forecast::Repoints(installation, checked.change->desired.build);
  if (repoints)
    installation =
        TRY(AppendNote(kStillSuspended, SuspendRootFor(operation, std::move(installation),
                                                       checked.change->former.move)));
  cluster::PendingWrites pending =
      TRY(FindPendingWrites(operation, request, checked, installation));
  TRY(cluster::HandOverFields(operation, pending.objects));
  return ClusterWork{std::move(installation), std::move(pending), was_move || repoints};
}

}  // namespace flux::lifecycle
