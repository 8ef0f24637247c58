#include "internal/bootstrap/hold.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/bootstrap/objects.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kHoldManager = "flux-move";

Result<Node> ApplyHold(const Task& task, const std::string& ns, bool held) {
  const ObjectRef ref = RootRef(ns);
  Node object = Node::Map({{"apiVersion", ref.api_version},
                           {"kind", ref.kind},
                           {"metadata", Node::Map({{"name", ns}, {"namespace", ns}})}});
  if (held) object.Ensure({"spec", "suspend"}) = true;
  return task.cluster().Apply(task.context, object, {.manager = std::string(kHoldManager)});
}

// Health checks come after the last write, and can take as long as they like.
bool IsWriting(const Node& root) {
  const Node& reconciling = kube::FindCondition(root, "Reconciling");
  return reconciling["reason"].AsString() == "Progressing" &&
         !reconciling["message"].AsString().starts_with("Running health checks");
}

}  // namespace

bool IsHeld(const Node& root) {
  return std::ranges::any_of(root["metadata"]["managedFields"].items(), [](const Node& entry) {
    return entry["manager"].AsString() == kHoldManager;
  });
}

Status Hold(const Task& task, const Installation& installation) {
  if (installation.root.is_null()) return {};
  const ObjectRef ref = ObjectRef::Of(installation.root);
  Log(LogLevel::kInfo, "suspending {} for the move", ref.ToString());
  if (!IsWriting(TRY(ApplyHold(task, ref.ns, true))) || !installation.IsRunning()) return {};

  // A controller that died in mid-reconcile leaves its condition behind, so this wait is bounded.
  const Context bounded = task.context.WithTimeout(std::chrono::minutes(2));
  const Status finished =
      readiness::Poll(bounded, task.environment.polling, [&]() -> Result<readiness::Round> {
        if (!IsWriting(TRY(GetOrNull(task, ref)))) return readiness::Round();
        return readiness::Round{ref.ToString() + " to finish the reconcile that it has begun"};
      });
  const bool gave_up = FailedWith(finished, ErrorCode::kDeadlineExceeded) && task.context.Check();
  return gave_up ? Status() : finished;
}

Status Release(const Task& task, const std::string& namespace_name) {
  Log(LogLevel::kInfo, "resuming {}", RootRef(namespace_name).ToString());
  TRY(ApplyHold(task, namespace_name, false));
  return {};
}

}  // namespace flux::bootstrap
