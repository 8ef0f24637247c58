#include "internal/bootstrap/sync_wait.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/objects.h"
#include "internal/readiness/status.h"
#include "internal/readiness/sync.h"
#include "internal/readiness/wait.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kNotReady = "Flux is not ready";
// How long a root that was already failing gets to recover before the update goes on without it.
constexpr Duration kRecoveryTime = std::chrono::seconds(30);

Status Report(const Task& task, Result<Warnings> waited) {
  task.Warn(TRY(WithSummary(kNotReady, std::move(waited))));
  return {};
}

readiness::WaitOptions DirectOnly(const Task& task) {
  return {.polling = task.environment.polling, .transitive = false};
}

std::vector<Node> ControllersOf(const Goal& goal) {
  std::vector<Node> controllers;
  std::ranges::copy_if(goal.build.objects, std::back_inserter(controllers), cluster::IsController);
  return controllers;
}

Status WaitForControllers(const Task& task, const Goal& goal) {
  const ObjectRefs refs = cluster::RefsOf(ControllersOf(goal));
  const std::vector<ObjectRef> targets(refs.begin(), refs.end());
  return Report(task,
                readiness::WaitUntilReady(task.context, task.cluster(), targets, DirectOnly(task)));
}

// Of a source that the provider did not write, only the name is known, and any revision will do.
Node AwaitedSource(const Goal& goal) {
  return goal.follows_other_source() ? cluster::StubOf(cluster::SourceOf(goal.build.root()))
                                     : goal.build.source();
}

Result<bool> Accepts(const Context& context, const Goal& goal, std::string_view revision) {
  return goal.follows_other_source() ? true : goal.followed.Accepts(context, revision);
}

std::string Wanted(const Goal& goal) {
  if (goal.follows_other_source())
    return "the artifact of " + ObjectRef::Of(AwaitedSource(goal)).ToString();
  const FollowedRef& followed = goal.followed;
  if (!followed.remote) return followed.ref.ToString();
  return fmt::format("{} at {} or a later commit", followed.ref.ToString(),
                     followed.snapshot.commit.substr(0, 12));
}

Status WaitForRoot(const Task& task, const Context& context, const Goal& goal, WaitFor wait_for,
                   const Installed& installed) {
  const readiness::Sync sync{
      .controllers = ControllersOf(goal),
      .source = AwaitedSource(goal),
      .kustomization = goal.build.root(),
      .accepts = [&](const Context& asking,
                     const std::string& revision) { return Accepts(asking, goal, revision); },
      .wanted = Wanted(goal),
      .reachable_from_here = goal.followed.reachable_from_here && !goal.follows_other_source(),
      .source_is_current = installed.source_is_current,
      .kustomization_is_outdated = installed.root_is_outdated,
      .revision_is_new = installed.revision_is_new,
      .scope =
          wait_for == WaitFor::kTree ? readiness::SyncScope::kTree : readiness::SyncScope::kSync,
      .polling = task.environment.polling};
  TRY(Report(task, readiness::WaitForSync(context, task.cluster(), sync)));
  // Only the sync has applied the controllers that hold variables.
  if (!manifests::SubstitutesVariables(sync.kustomization) ||
      std::ranges::none_of(sync.controllers, manifests::NeedsSubstitution))
    return {};
  return WaitForControllers(task.Under(context), goal);
}

}  // namespace

Status WaitForSource(const Task& task, const Goal& goal) {
  const ObjectRef controller =
      cluster::ControllerRef(goal.build.namespace_name, cluster::kSourceController);
  TRY(Report(task, readiness::WaitUntilReady(task.context, task.cluster(), {&controller, 1},
                                             DirectOnly(task))));
  const ObjectRef ref = ObjectRef::Of(AwaitedSource(goal));
  const auto look = [&]() -> Result<readiness::Round> {
    TRY(Report(task, readiness::Reconcile(task.context, task.cluster(), {&ref, 1},
                                          /*with_source=*/false, DirectOnly(task))));
    const Node source = TRY(task.cluster().Get(task.context, ref));
    const std::string& revision = source["status"]["artifact"]["revision"].AsString();
    if (!revision.empty() && TRY(Accepts(task.context, goal, revision))) {
      return readiness::Round();
    }
    if (source["spec"]["suspend"].AsBool()) {
      return Fail(ErrorCode::kFailed, "{} is suspended, so it cannot fetch {}. Resume it.",
                  ref.ToString(), Wanted(goal));
    }
    return readiness::Round{
        fmt::format("{} to fetch {}; it has {}", ref.ToString(), Wanted(goal), revision)};
  };
  // Each look makes Flux fetch, so they come slowly.
  const Duration pause = task.environment.polling.max_interval;
  return WithSummary(kNotReady, readiness::Poll(task.context, {pause, pause}, look));
}

Status WaitForSync(const Task& task, const Request& request, const Installation& installation,
                   const Proposal& proposal, const Installed& installed) {
  const WaitFor wait_for = request.spec.wait_for;
  const Goal& goal = proposal.goal;
  if (wait_for == WaitFor::kNone) return {};
  Log(LogLevel::kInfo, "waiting for Flux to sync {}", Wanted(goal));
  // In these two cases, which have been warned of, the root has no steady state to wait for.
  if (goal.standing == Goal::Standing::kRedirected) return WaitForControllers(task, goal);
  if (goal.standing == Goal::Standing::kAbsent && !goal.follows_other_source() &&
      goal.followed.snapshot.files->Stat(forecast::PathOf(goal.build.root()).value_or("")) ==
          FileView::Kind::kMissing) {
    TRY(WaitForControllers(task, goal));
    return WaitForSource(task, goal);
  }

  const bool was_failing =
      !installation.root.is_null() &&
      readiness::StatusOf(installation.root).state == readiness::State::kFailing;
  if (request.previous == nullptr || !was_failing || wait_for == WaitFor::kTree) {
    return WaitForRoot(task, task.context, goal, wait_for, installed);
  }
  TRY(WaitForControllers(task, goal));
  TRY(WaitForSource(task, goal));
  const Status synced =
      WaitForRoot(task, task.context.WithTimeout(kRecoveryTime), goal, wait_for, installed);
  if (synced || FailedWith(synced, ErrorCode::kCancelled) ||
      FailedWith(synced, ErrorCode::kConflict)) {
    return synced;
  }
  task.Warn("Flux is updated, but its sync is still failing", synced.error().message);
  return {};
}

}  // namespace flux::bootstrap
