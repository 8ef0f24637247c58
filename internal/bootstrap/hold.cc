#include "internal/bootstrap/hold.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/cluster/objects.h"
#include "internal/readiness/wait.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kFromAnnotation = "flux-move/from";
constexpr std::string_view kToAnnotation = "flux-move/to";
constexpr std::string_view kParkingDirectory = "./terraform-apply-must-finish-a-move/";
// A reconcile shows in the status within this time of its start.
constexpr Duration kTimeToShow = std::chrono::seconds(5);

Result<Node> ApplyAsHolder(const Task& task, const Node& object) {
  return task.cluster().Apply(task.context, object, {.manager = cluster::kSuspendManager});
}

}  // namespace

bool IsWriting(const Node& kustomization) {
  const Node& reconciling = kube::FindCondition(kustomization, "Reconciling");
  return reconciling["reason"].AsString() == "Progressing" &&
         !reconciling["message"].AsString().starts_with("Running health checks");
}

bool IsHeld(const Node& root) {
  return std::ranges::any_of(root["metadata"]["managedFields"].items(), [](const Node& entry) {
    return entry["manager"].AsString() == cluster::kSuspendManager;
  });
}

Route RouteOf(const Node& root) {
  const Node& annotations = root["metadata"]["annotations"];
  return {annotations[kFromAnnotation].AsString(), annotations[kToAnnotation].AsString()};
}

Result<Node> Hold(const Task& task, const Node& object, bool is_running, Route route) {
  const ObjectRef kustomization = ObjectRef::Of(object);
  if (route.from == route.to) route = RouteOf(object);
  Log(LogLevel::kInfo, "suspending {}", kustomization.ToString());
  Node hold = cluster::StubOf(kustomization);
  hold.Ensure({"spec", "suspend"}) = true;
  if (route.from != route.to) {
    hold.Ensure({"metadata", "annotations", kFromAnnotation}) = route.from;
    hold.Ensure({"metadata", "annotations", kToAnnotation}) = route.to;
  }
  if (!is_running) return ApplyAsHolder(task, hold);

  // The controller takes an object's turns one at a time, and answers a request even for one that
  // is suspended. So an answer proves that the earlier turn is over. None comes while that turn
  // runs health checks, or while every worker is busy elsewhere.
  Node live;
  std::string request;
  TimePoint asked;
  TRY(readiness::Poll(task.context, task.environment.polling, [&]() -> Result<readiness::Round> {
    // The earlier turn may even lift the hold, if Git spells out `suspend: false`.
    if (!live["spec"]["suspend"].AsBool()) {
      TRY(ApplyAsHolder(task, hold));
      request = TRY(readiness::RequestReconcile(task.context, task.cluster(), kustomization));
      asked = task.context.clock().Now();
    }
    live = TRY(task.cluster().Get(task.context, kustomization));
    const bool is_still =
        live["status"]["lastHandledReconcileAt"].AsString() == request ||
        task.context.clock().Now() - asked >= (IsWriting(live) ? kLongestWrite : kTimeToShow);
    if (is_still && live["spec"]["suspend"].AsBool()) return readiness::Round();
    return readiness::Round{kustomization.ToString() + " to finish the reconcile that it began"};
  }));
  return live;
}

Status Park(const Task& task, const Node& root) {
  Node patch;
  patch.Ensure({"spec", "path"}) =
      std::string(kParkingDirectory) +
      CleanPath(Unparked(root)["spec"]["path"].AsString()).value_or("");
  return cluster::PatchIfPresent(task, ObjectRef::Of(root), patch);
}

Node Unparked(Node root) {
  std::string_view path = root["spec"]["path"].AsString();
  if (ConsumePrefix(path, kParkingDirectory))
    root.Ensure({"spec", "path"}) = fmt::format("./{}", path);
  return root;
}

Status Release(const Task& task, const std::string& namespace_name) {
  Log(LogLevel::kInfo, "resuming {}", cluster::RootRef(namespace_name).ToString());
  TRY(ApplyAsHolder(task, cluster::StubOf(cluster::RootRef(namespace_name))));
  return {};
}

}  // namespace flux::bootstrap
