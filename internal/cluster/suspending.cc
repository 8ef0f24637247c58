#include "internal/cluster/suspending.h"

#include "internal/base/clock.h"
#include "internal/base/file_view.h"
#include "internal/base/log.h"
#include "internal/readiness/poller.h"
#include "internal/readiness/wait.h"

namespace flux::cluster {
namespace {

// A reconcile shows in the status within this time of its start.
constexpr Duration kTimeToShow = std::chrono::seconds(5);

Result<Node> ApplyAsSuspender(const Connection& cluster, const Node& object) {
  return cluster.client.Apply(cluster.context, object, {.manager = kSuspendManager});
}

}  // namespace

Result<Node> Suspend(const Connection& cluster, const Node& object, bool is_running,
                     PathMove move) {
  const ObjectRef ref = ObjectRef::Of(object);
  if (!move.changes_path()) move = PathMoveOf(object);
  Log(LogLevel::kInfo, "suspending {}", ref.ToString());
  Node suspension = StubOf(ref);
  suspension.Ensure({"spec", "suspend"}) = true;
  if (move.changes_path()) {
    suspension.Ensure({"metadata", "annotations", kMovedFromAnnotation}) = move.from;
    suspension.Ensure({"metadata", "annotations", kMovedToAnnotation}) = move.to;
  }
  if (!is_running) return ApplyAsSuspender(cluster, suspension);

  // The controller never reconciles one object twice at once, and it answers a reconcile request
  // even for a suspended object. An answer therefore proves that the earlier reconcile is over. No
  // answer comes while that reconcile runs health checks, or while every worker is busy.
  Node live;
  std::string request;
  TimePoint asked;
  TRY(readiness::Poll(cluster.context, cluster.polling, [&]() -> Result<readiness::Round> {
    // The earlier reconcile undoes the suspension if Git spells out `suspend: false`.
    if (!live["spec"]["suspend"].AsBool()) {
      TRY(ApplyAsSuspender(cluster, suspension));
      request = TRY(readiness::RequestReconcile(cluster.context, cluster.client, ref));
      asked = cluster.context.clock().Now();
    }
    live = TRY(cluster.client.Get(cluster.context, ref));
    const bool is_idle =
        live["status"]["lastHandledReconcileAt"].AsString() == request ||
        cluster.context.clock().Now() - asked >= (IsWriting(live) ? kLongestWrite : kTimeToShow);
    if (is_idle && live["spec"]["suspend"].AsBool()) return readiness::Round();
    return readiness::Round{ref.ToString() + " to finish the reconcile that it began"};
  }));
  return live;
}

Status DisablePath(const Connection& cluster, const Node& root) {
  Node patch;
  patch.Ensure({"spec", "path"}) =
      std::string(kDisabledPathPrefix) +
      CleanPath(WithRealPath(root)["spec"]["path"].AsString()).value_or("");
  return PatchIfPresent(cluster, ObjectRef::Of(root), patch);
}

Status ResumeRoot(const Connection& cluster, const std::string& namespace_name) {
  Log(LogLevel::kInfo, "resuming {}", RootRef(namespace_name).ToString());
  TRY(ApplyAsSuspender(cluster, StubOf(RootRef(namespace_name))));
  return {};
}

}  // namespace flux::cluster
