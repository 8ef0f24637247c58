#include "internal/bootstrap/install.h"

#include <algorithm>

#include "internal/bootstrap/claiming.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/delegation.h"
#include "internal/bootstrap/direct_writes.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/push.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/checks/pauses.h"
#include "internal/cluster/prune_protection.h"
#include "internal/cluster/suspension.h"
#include "internal/manifests/deployment.h"
#include "internal/readiness/status.h"
#include "internal/readiness/wait.h"

namespace flux::bootstrap {
namespace {

// A tag or a commit that someone set by hand outlasts an apply, and outranks our branch.
Status RemoveOtherRefs(const Task& task, const Node& live, const Node& desired) {
  Node patch;
  for (const auto& [field, value] : live["spec"]["ref"].members()) {
    if (desired["spec"]["ref"][field].is_null()) patch.Ensure({"spec", "ref", field});
  }
  return patch.is_null() ? Status() : cluster::PatchIfPresent(task, ObjectRef::Of(desired), patch);
}

std::vector<Node> ArgumentsApartFromLogging(const Node& controller) {
  std::vector<Node> arguments = manifests::Manager(controller)["args"].items();
  std::erase_if(arguments,
                [](const Node& argument) { return argument.AsString().starts_with("--log-"); });
  return arguments;
}

// Whether a controller that gets this change has yet to show that it can do its work.
bool MayBehaveDifferently(const PendingObject& controller) {
  const auto is_arguments = [](const std::string& field) {
    return field.ends_with("[manager].args");
  };
  if (controller.is_created() || !std::ranges::all_of(controller.fields, is_arguments)) return true;
  return !controller.fields.empty() &&
         ArgumentsApartFromLogging(controller.built) != ArgumentsApartFromLogging(controller.live);
}

bool ChangesVariables(const PendingObject& object) {
  return object.holds_variables && (object.is_created() || !object.fields.empty());
}

class Installer {
 public:
  Installer(const Task& task, WaitFor wait_for, const Installation& installation, const Goal& goal,
            Delta delta, bool is_move)
      : task_(task),
        installation_(installation),
        goal_(goal),
        build_(goal.build),
        delta_(std::move(delta)),
        source_(cluster::SourceRef(build_.namespace_name)),
        root_(cluster::RootRef(build_.namespace_name)),
        source_controller_(
            cluster::ControllerRef(build_.namespace_name, cluster::kSourceController)),
        is_move_(is_move),
        may_wait_(is_move || wait_for != WaitFor::kNone),
        is_held_(IsHeld(installation.root)) {}

  bool is_held() const { return is_held_; }

  Result<Installed> Run() {
    if (installation_.source.is_null() || !FluxAppliesGoal()) return InstallWithoutFlux();

    const PendingObject* controller =
        Find(cluster::ControllerRef(root_.ns, cluster::kKustomizeController));
    Installed installed{
        .root_is_outdated =
            ShowsChange(source_) || (controller != nullptr && MayBehaveDifferently(*controller)),
        .revision_is_new = !IsGoalRevision(installation_.root["status"]["lastAppliedRevision"])};
    const bool source_changes = ShowsChange(source_) || ShowsChange(source_controller_);
    TRY(ApplyDirectly(task_, build_, {}, {}, std::exchange(delta_.secrets, {})));
    const bool changes_variables = std::ranges::any_of(delta_.objects, ChangesVariables);
    const bool had_revision =
        !is_move_ && IsGoalRevision(installation_.source["status"]["artifact"]["revision"]);
    if (!had_revision && !TRY(BringSourceToGoal())) {
      TRY(ReleaseRoot());
      return Installed{.is_deferred = true};
    }
    installed.source_is_current = !source_changes && !had_revision;

    TRY(ApplyIf(ChangesVariables));
    installed.root_is_outdated |= changes_variables && !is_held_;
    const bool writes_root = is_held_ || installation_.root.is_null() ||
                             cluster::IsStopped(installation_.root) ||
                             BuildsDifferently(installation_.root, build_.root());
    if (writes_root) TRY(ApplySyncObject(root_));
    TRY(ReleaseRoot());
    // kustomize-controller could not download the artifact.
    if (had_revision && !SourceControllerWasRunning()) TRY(ApplyRest());
    TRY(ApplyRestThroughFlux(/*was_triggered=*/!had_revision || writes_root));
    return installed;
  }

 private:
  // Otherwise what Flux builds is not known, or has none of these objects.
  bool FluxAppliesGoal() const {
    return goal_.followed.remote && !goal_.follows_other_source() &&
           (goal_.standing == Goal::Standing::kSame ||
            goal_.standing == Goal::Standing::kDifferent);
  }

  bool SourceControllerWasRunning() const {
    return cluster::FindObject(installation_.controllers,
                               source_controller_)["status"]["readyReplicas"]
               .AsInt() > 0;
  }

  bool IsGoalRevision(const Node& revision) const {
    return revision.AsString().ends_with(":" + goal_.followed.snapshot.commit);
  }

  const PendingObject* Find(const ObjectRef& ref) const {
    const auto found = std::ranges::find(delta_.objects, ref, &PendingObject::ref);
    return found == delta_.objects.end() ? nullptr : &*found;
  }

  bool ShowsChange(const ObjectRef& ref) const {
    const PendingObject* object = Find(ref);
    return object != nullptr && (object->is_created() || !object->fields.empty());
  }

  template <typename Predicate>
  Status ApplyIf(const Predicate& is_wanted) {
    const auto taken = std::ranges::stable_partition(delta_.objects, std::not_fn(is_wanted));
    TRY(ApplyDirectly(task_, build_, delta_.to_list, taken, std::exchange(delta_.secrets, {})));
    delta_.objects.erase(taken.begin(), taken.end());
    return {};
  }

  Status ApplyRest() {
    return ApplyIf([](const PendingObject&) { return true; });
  }

  // The same change may bring the CRD that has its new fields.
  Status ApplySyncObject(const ObjectRef& ref) {
    if (!ShowsChange(ref) && !(Find(ref) != nullptr && is_held_)) return {};
    return ApplyIf([&](const PendingObject& object) {
      const Node& spec = object.built["spec"];
      return object.ref() == ref ||
             (kube::IsCrd(object.built) && spec["group"].AsString() == ref.group() &&
              spec["names"]["kind"].AsString() == ref.kind);
    });
  }

  Status HoldRoot() {
    if (is_held_ || installation_.root.is_null() || !installation_.IsRunning()) return {};
    is_held_ = true;
    TRY(WithSummary("Cannot suspend Flux for the change",
                    Hold(task_, installation_.root, /*is_running=*/true)));
    return {};
  }

  Status ReleaseRoot() {
    if (!is_held_) return {};
    TRY(Release(task_, root_.ns));
    is_held_ = false;
    return {};
  }

  Status PrepareToRepoint() const {
    if (!FollowSameRef(installation_.source, build_.source()) && Find(root_) != nullptr)
      TRY(Park(task_, installation_.root));
    return {};
  }

  Status FinishRepointing() const {
    if (!IsOursToApply(build_.source(), installation_.source, build_.root())) return {};
    return RemoveOtherRefs(task_, installation_.source, build_.source());
  }

  Result<Installed> InstallWithoutFlux() {
    if (is_held_) {
      TRY(PrepareToRepoint());
      TRY(ApplyIf([&](const PendingObject& object) { return object.ref() != root_; }));
      TRY(FinishRepointing());
      TRY(WaitForSource(task_, goal_));
    } else if (!installation_.source.is_null()) {
      TRY(readiness::RequestReconcile(task_.context, task_.cluster(), source_));
    }
    TRY(ApplyRest());
    TRY(ReleaseRoot());
    return Installed{.source_is_current = installation_.source.is_null()};
  }

  // Whether the live object would still be suspended, or scaled to zero, once it has been applied.
  bool StaysStopped(const ObjectRef& ref, std::string_view field) const {
    const Node live = cluster::FindObject(installation_.Objects(), ref);
    if (!cluster::IsStopped(live)) return false;
    const PendingObject* object = Find(ref);
    return object == nullptr || std::ranges::count(object->fields, field) == 0;
  }

  bool Defer(std::string_view why) const {
    task_.Warn("Flux has not applied the change yet",
               fmt::format("{} {}. The change is in Git, and a running Flux will apply it once "
                           "that source has fetched it. If it adds or drops objects, the plan will "
                           "then show one more update, which marks or deletes them.",
                           source_.ToString(), why));
    return false;
  }

  // False if the source keeps an earlier revision that Flux can apply.
  Result<bool> BringSourceToGoal() {
    if (StaysStopped(source_, "spec.suspend")) return Defer("is suspended");
    if (is_move_ || cluster::IsStopped(installation_.source)) {
      TRY(HoldRoot());
      TRY(PrepareToRepoint());
      TRY(ApplySyncObject(source_));
      TRY(FinishRepointing());
    }
    // Every Kustomization builds as soon as the source has the revision, with the variables that it
    // finds.
    if (std::ranges::any_of(delta_.objects, ChangesVariables)) {
      TRY(HoldRoot());
      TRY(ApplyIf(ChangesVariables));
    }
    const bool is_served = SourceControllerWasRunning();
    const Fetch fetch =
        is_served
            ? TRY(WithSummary("Flux is not ready", TryFetch(task_, goal_, installation_.source)))
            : Fetch::kUnanswered;
    if (fetch == Fetch::kDone) return true;

    // Without source-controller there is no artifact from which Flux could undo anything.
    if (!is_served && (!may_wait_ || StaysStopped(source_controller_, "spec.replicas"))) {
      TRY(ApplyRest());
      return true;
    }
    TRY(RepairSource(fetch));
    if (!may_wait_) return Defer("has not fetched the change");
    TRY(WaitForSource(task_, goal_));
    return true;
  }

  // A source that fetched until now needs at most its own new spec. Otherwise any part of Flux may
  // be the cause, apart from the other controllers.
  Status RepairSource(Fetch fetch) {
    const bool was_working =
        fetch == Fetch::kFailed &&
        readiness::StatusOf(installation_.source).state != readiness::State::kFailing;
    const auto may_help = [&](const PendingObject& object) {
      const ObjectRef ref = object.ref();
      if (ref == source_) return true;
      return !was_working && ref != root_ &&
             (ref == source_controller_ || !cluster::IsController(object.built)) && object.is_owned;
    };
    if (std::ranges::none_of(delta_.objects, may_help)) return {};
    TRY(HoldRoot());
    return ApplyIf(may_help);
  }

  Status ApplyRestThroughFlux(bool was_triggered) {
    if (!installation_.IsRunning()) return ApplyRest();
    ObjectRefs unmarked;
    for (const PendingObject& object : delta_.objects) {
      if (object.is_owned && object.is_created()) unmarked.insert(object.ref());
    }
    delta_.objects = TRY(WithSummary(
        "Flux is not ready", LetFluxApply(task_, goal_, std::move(delta_.objects), was_triggered)));
    TRY(ApplyRest());
    return cluster::ProtectFromPruning(task_, unmarked);
  }

  const Task& task_;
  const Installation& installation_;
  const Goal& goal_;
  const FluxBuild& build_;
  Delta delta_;  // what has not been applied yet
  const ObjectRef source_;
  const ObjectRef root_;
  const ObjectRef source_controller_;
  const bool is_move_;
  const bool may_wait_;
  bool is_held_;
};

}  // namespace

Result<Installed> Install(const Task& task, WaitFor wait_for, const Installation& installation,
                          const Goal& goal, Delta delta, bool is_move) {
  Installer installer(task, wait_for, installation, goal, std::move(delta), is_move);
  Result<Installed> installed = installer.Run();
  if (installed || !installer.is_held()) return installed;
  if (!is_move && Release(ForCleanUp(task), goal.build.namespace_name)) return installed;
  return AppendNote(kStillHeld, std::move(installed));
}

}  // namespace flux::bootstrap
