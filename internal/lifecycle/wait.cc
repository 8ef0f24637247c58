#include "internal/lifecycle/wait.h"

#include <algorithm>

#include "internal/base/clock.h"
#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/log.h"
#include "internal/base/warning.h"
#include "internal/cluster/objects.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/path_build.h"
#include "internal/manifests/objects.h"
#include "internal/readiness/poller.h"
#include "internal/readiness/status.h"
#include "internal/readiness/sync.h"
#include "internal/readiness/wait.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {
namespace {

constexpr std::string_view kNotReady = "Flux is not ready";

// How long a root Kustomization that was already failing gets to recover before the update goes on
// without it.
constexpr Duration kRecoveryTime = std::chrono::seconds(30);

Status Report(const Operation& operation, Result<Warnings> waited) {
  operation.warnings.Add(TRY(WithSummary(kNotReady, std::move(waited))));
  return {};
}

readiness::WaitOptions DirectOnly(const Operation& operation) {
  return {.polling = operation.environment.polling, .transitive = false};
}

std::vector<Node> ControllersOf(const forecast::DesiredState& desired) {
  std::vector<Node> controllers;
  std::ranges::copy_if(desired.build.objects, std::back_inserter(controllers),
                       cluster::IsController);
  return controllers;
}

Status WaitForControllers(const Operation& operation, const forecast::DesiredState& desired) {
  const ObjectRefs refs = cluster::RefsOf(ControllersOf(desired));
  const std::vector<ObjectRef> targets(refs.begin(), refs.end());
  return Report(operation, readiness::WaitUntilReady(operation.context, operation.cluster(),
                                                     targets, DirectOnly(operation)));
}

// The source that the root Kustomization builds from.
struct AwaitedSource {
  Node object;
  std::shared_ptr<const source::RootSource> revisions;
};

// If the root's sourceRef names a source that the provider did not write, only its name is known,
// and any revision will do.
AwaitedSource AwaitedSourceOf(const DeliveredChange& delivered) {
  const forecast::DesiredState& desired = delivered.checked.change->desired;
  if (!desired.uses_other_source()) return {desired.build.source(), delivered.root_source};
  const ObjectRef other = cluster::SourceOf(desired.build.root());
  return {cluster::StubOf(other),
          source::NewUnreadableSource({other.ToString()}, "the artifact of " + other.ToString())};
}

Status WaitForRoot(const Operation& operation, WaitFor wait_for, const DeliveredChange& delivered,
                   const AppliedChange& applied) {
  const forecast::DesiredState& desired = delivered.checked.change->desired;
  const AwaitedSource source = AwaitedSourceOf(delivered);
  const readiness::Sync sync{.controllers = ControllersOf(desired),
                             .source = source.object,
                             .kustomization = desired.build.root(),
                             .accepts =
                                 [&](const Context& context, const std::string& revision) {
                                   return source.revisions->Accepts(context, revision);
                                 },
                             .wanted = source.revisions->DescribeAccepted(),
                             .reachable_from_here = source.revisions->is_reachable_from_here(),
                             .source_is_current = applied.source_is_current,
                             .kustomization_is_outdated = applied.root_is_outdated,
                             .revision_is_new = applied.revision_is_new,
                             .scope = wait_for == WaitFor::kTree ? readiness::SyncScope::kTree
                                                                 : readiness::SyncScope::kSync,
                             .polling = operation.environment.polling};
  TRY(Report(operation, readiness::WaitForSync(operation.context, operation.cluster(), sync)));
  // A controller whose manifest has variables is applied only by that sync, so its rollout comes
  // later.
  if (!manifests::SubstitutesVariables(desired.build.applier()) ||
      std::ranges::none_of(sync.controllers, manifests::NeedsSubstitution))
    return {};
  return WaitForControllers(operation, desired);
}

bool FollowedRefLacksRootPath(const forecast::DesiredState& desired) {
  return desired.agreement == forecast::RefAgreement::kAbsent && !desired.uses_other_source() &&
         desired.followed.revision->files->Stat(
             forecast::PathOf(desired.build.root()).value_or("")) == FileView::Kind::kMissing;
}

}  // namespace

Status Wait(const Operation& operation, const Request& request, const DeliveredChange& delivered,
            const AppliedChange& applied) {
  const WaitFor wait_for = request.spec.wait_for;
  if (wait_for == WaitFor::kNone || applied.is_deferred) return {};
  const forecast::DesiredState& desired = delivered.checked.change->desired;
  if (wait_for == WaitFor::kControllers || !desired.build.has_sync())
    return WaitForControllers(operation, desired);
  Log(LogLevel::kInfo, "waiting for Flux to sync {}",
      AwaitedSourceOf(delivered).revisions->DescribeAccepted());
  // In these two cases the root Kustomization has no steady state to wait for, and the render stage
  // has warned of that.
  if (desired.agreement == forecast::RefAgreement::kRedirected)
    return WaitForControllers(operation, desired);
  if (FollowedRefLacksRootPath(desired)) {
    TRY(WaitForControllers(operation, desired));
    return WaitForSource(operation, delivered);
  }

  const Node& former_root = applied.installation.root;
  const bool was_failing = !former_root.is_null() &&
                           readiness::StatusOf(former_root).state == readiness::State::kFailing;
  if (request.prior == nullptr || !was_failing || wait_for == WaitFor::kTree)
    return WaitForRoot(operation, wait_for, delivered, applied);

  TRY(WaitForControllers(operation, desired));
  TRY(WaitForSource(operation, delivered));
  Status synced = WaitForRoot(operation.Under(operation.context.WithTimeout(kRecoveryTime)),
                              wait_for, delivered, applied);
  if (synced || FailedWith(synced, ErrorCode::kCancelled) ||
      FailedWith(synced, ErrorCode::kConflict))
    return synced;
  operation.warnings.Add("Flux is updated, but its sync is still failing", synced.error().message);
  return {};
}

Status WaitForSource(const Operation& operation, const DeliveredChange& delivered) {
  const AwaitedSource awaited = AwaitedSourceOf(delivered);
  const std::string wanted = awaited.revisions->DescribeAccepted();
  const ObjectRef controller = cluster::ControllerRef(delivered.checked.change->namespace_name(),
                                                      cluster::kSourceController);
  TRY(Report(operation, readiness::WaitUntilReady(operation.context, operation.cluster(),
                                                  {&controller, 1}, DirectOnly(operation))));
  const ObjectRef ref = ObjectRef::Of(awaited.object);
  readiness::WaitOptions options = DirectOnly(operation);
  options.reachable_from_here = awaited.revisions->is_reachable_from_here();
  Status first_fetch;
  bool is_first = true;
  const auto look = [&]() -> Result<readiness::Round> {
    const Status fetched =
        Report(operation, readiness::Reconcile(operation.context, operation.cluster(), {&ref, 1},
                                               /*with_source=*/false, options));
    if (is_first) first_fetch = fetched;
    TRY(fetched);
    is_first = false;
    const Node source = TRY(operation.cluster().Get(operation.context, ref));
    const std::string& revision = source["status"]["artifact"]["revision"].AsString();
    if (!revision.empty() && TRY(awaited.revisions->Accepts(operation.context, revision))) {
      return readiness::Round();
    }
    if (source["spec"]["suspend"].AsBool()) {
      return Fail(ErrorCode::kFailed, "{} is suspended, so it cannot fetch {}. Resume it.",
                  ref.ToString(), wanted);
    }
    return readiness::Round{
        fmt::format("{} to fetch {}; it has {}", ref.ToString(), wanted, revision)};
  };
  // Each poll makes Flux fetch, so the longest interval is used from the start.
  const Duration pause = operation.environment.polling.max_interval;
  const Status polled = readiness::Poll(operation.context, {pause, pause}, look);
  // If the source has never fetched, that wait's own error says why.
  TRY(first_fetch);
  return WithSummary(kNotReady, polled);
}

}  // namespace flux::lifecycle
