#include "internal/readiness/status.h"

#include <array>

#include "internal/base/format.h"
#include "internal/readiness/conditions.h"
#include "internal/readiness/failures.h"
#include "internal/readiness/kinds.h"

namespace flux::readiness {
namespace {

using document::Node;

// Long enough for a change that is already on its way to replace the failed object.
constexpr Duration kStalledPatience = std::chrono::seconds(2);

ObjectStatus Pending(std::string message) { return {State::kPending, std::move(message)}; }

ObjectStatus Stalled(const Condition& condition) {
  return {State::kFailing, condition.Text(), kStalledPatience};
}

ObjectStatus Unobserved(const Node& object) {
  return Pending(fmt::format("its controller has not yet acted on generation {}",
                             object["metadata"]["generation"].AsInt()));
}

bool NeverObserved(const Node& object) { return object["status"]["observedGeneration"].is_null(); }

// The first of these counts in the status to fall short of `wanted`, as {field, what it counts}.
std::optional<ObjectStatus> Shortfall(
    const Node& object, int64_t wanted,
    std::initializer_list<std::pair<std::string_view, std::string_view>> counts) {
  for (const auto& [field, quality] : counts) {
    if (const int64_t count = object["status"][field].AsInt(); count < wanted) {
      return Pending(fmt::format("{} of {} pods are {}", count, wanted, quality));
    }
  }
  return std::nullopt;
}

std::optional<ObjectStatus> Surplus(const Node& object, int64_t wanted) {
  const int64_t surplus = object["status"]["replicas"].AsInt() - wanted;
  if (surplus <= 0) return std::nullopt;
  return Pending(fmt::format(
      "{} yet to stop", surplus == 1 ? "1 old pod has" : fmt::format("{} old pods have", surplus)));
}

ObjectStatus DeploymentStatus(const Node& object) {
  const int64_t wanted = object["spec"]["replicas"].AsInt(1);
  if (wanted == 0) return {};
  if (NeverObserved(object) || IsUnobserved(object)) return Unobserved(object);
  std::optional<ObjectStatus> gap = Shortfall(object, wanted,
                                              {{"updatedReplicas", "updated"},
                                               {"readyReplicas", "ready"},
                                               {"availableReplicas", "available"}});
  if (!gap) gap = Surplus(object, wanted);
  if (!gap) return {};
  if (object["spec"]["paused"].AsBool()) return {State::kSuspended, "its rollout is paused"};
  if (const Condition failure = ConditionOf(object, "ReplicaFailure"); failure.is_true()) {
    gap->message += "; " + failure.Text();
  }
  if (const Condition progress = ConditionOf(object, "Progressing");
      progress.reason == "ProgressDeadlineExceeded") {
    // The rollout goes on, and completes once nodes have joined or a slow pull has ended.
    return {State::kFailing, fmt::format("{}: {}", progress.reason, gap->message)};
  }
  return *std::move(gap);
}

ObjectStatus ReplicaSetStatus(const Node& object) {
  if (NeverObserved(object) || IsUnobserved(object)) return Unobserved(object);
  return Shortfall(object, object["spec"]["replicas"].AsInt(1),
                   {{"availableReplicas", "available"}})
      .value_or(ObjectStatus{});
}

ObjectStatus StatefulSetStatus(const Node& object) {
  if (NeverObserved(object) || IsUnobserved(object)) return Unobserved(object);
  const int64_t wanted = object["spec"]["replicas"].AsInt(1);
  if (auto gap = Shortfall(object, wanted, {{"readyReplicas", "ready"}})) return *gap;
  if (auto gap = Surplus(object, wanted)) return *gap;
  const Node& strategy = object["spec"]["updateStrategy"];
  if (strategy["type"].AsString() == "OnDelete") return {};
  const int64_t held_back = strategy["rollingUpdate"]["partition"].AsInt();
  return Shortfall(object, wanted - held_back, {{"updatedReplicas", "updated"}})
      .value_or(ObjectStatus{});
}

ObjectStatus DaemonSetStatus(const Node& object) {
  if (NeverObserved(object) || IsUnobserved(object)) return Unobserved(object);
  const int64_t wanted = object["status"]["desiredNumberScheduled"].AsInt();
  if (object["spec"]["updateStrategy"]["type"].AsString() != "OnDelete") {
    if (auto gap = Shortfall(object, wanted, {{"updatedNumberScheduled", "updated"}})) return *gap;
  }
  return Shortfall(object, wanted, {{"numberReady", "ready"}, {"numberAvailable", "available"}})
      .value_or(ObjectStatus{});
}

ObjectStatus JobStatus(const Node& object) {
  if (const Condition failed = ConditionOf(object, "Failed"); failed.is_true()) {
    return Stalled(failed);
  }
  if (ConditionOf(object, "Complete").is_true()) return {};
  if (object["spec"]["suspend"].AsBool()) return {State::kSuspended, "it is suspended"};
  const Node& status = object["status"];
  return Pending(fmt::format("it has not completed (pods: {} active, {} succeeded, {} failed)",
                             status["active"].AsInt(), status["succeeded"].AsInt(),
                             status["failed"].AsInt()));
}

ObjectStatus PodStatus(const Node& object) {
  const Node& status = object["status"];
  const std::string& phase = status["phase"].AsString();
  if (phase == "Succeeded" || ConditionOf(object, "Ready").is_true()) return {};
  if (phase == "Failed") return {State::kFailing, "it has failed", kStalledPatience};
  return Pending(fmt::format("it is {} and not ready", phase.empty() ? "Pending" : phase));
}

ObjectStatus ClaimStatus(const Node& object) {
  if (object["status"]["phase"].AsString() == "Bound") return {};
  return Pending("it is not bound to a volume");
}

ObjectStatus DefinitionStatus(const Node& object) {
  const Condition established = ConditionOf(object, "Established");
  if (established.is_true()) return {};
  if (const Condition names = ConditionOf(object, "NamesAccepted"); names.is_false()) {
    return Stalled(names);
  }
  if (established.is_false() && established.reason != "Installing") return Stalled(established);
  return Pending("it is not yet established");
}

// Flux leaves status.observedGeneration behind when an attempt fails, so a failure is dated by its
// condition's own generation.
ObjectStatus FluxStatus(const Node& object) {
  if (!HasReconciler(object)) return {};
  if (object["spec"]["suspend"].AsBool()) return {State::kSuspended, "it is suspended"};

  const Condition ready = ConditionOf(object, "Ready");
  const Condition stalled = ConditionOf(object, "Stalled");
  const Condition reconciling = ConditionOf(object, "Reconciling");
  if (stalled.is_true() && !stalled.stale && !IsUnobserved(object)) return Stalled(stalled);
  if (IsBeingReconciled(object) && !ready.is_false()) {
    // A source with no artifact takes its failure out of Ready for the whole of each new attempt.
    const Condition fetch = ConditionOf(object, "FetchFailed");
    if (!fetch.is_true()) return Pending(reconciling.Text());
    return Pending(fmt::format("{}; its last fetch failed: {}", reconciling.Text(), fetch.message));
  }
  if (ready.status.empty() || ready.stale) return Unobserved(object);
  if (ready.is_true()) return IsUnobserved(object) ? Unobserved(object) : ObjectStatus{};
  if (!ready.is_false() || ready.reason == "DependencyNotReady" ||
      ready.reason == "HealthCheckCanceled") {
    return Pending(ready.Text());
  }
  return {State::kFailing, ready.Text(), PatienceFor(CauseOf(ready.reason, ready.message))};
}

ObjectStatus ConventionalStatus(const Node& object) {
  const Condition ready = ConditionOf(object, "Ready");
  if (IsUnobserved(object) || ready.stale) return Unobserved(object);
  if (const Condition busy = ConditionOf(object, "Reconciling"); busy.is_true()) {
    return Pending(fmt::format("Reconciling is True ({})", busy.Text()));
  }
  if (const Condition stalled = ConditionOf(object, "Stalled"); stalled.is_true()) {
    return stalled.stale ? Unobserved(object) : Stalled(stalled);
  }
  if (ready.status.empty() || ready.is_true()) return {};
  return Pending(fmt::format("Ready is {} ({})", ready.status, ready.Text()));
}

struct Rule {
  std::string_view group;
  std::string_view kind;
  ObjectStatus (*status)(const Node&);
};

constexpr auto kRules = std::to_array<Rule>({
    {"apps", "Deployment", DeploymentStatus},
    {"apps", "ReplicaSet", ReplicaSetStatus},
    {"apps", "StatefulSet", StatefulSetStatus},
    {"apps", "DaemonSet", DaemonSetStatus},
    {"batch", "Job", JobStatus},
    {"", "Pod", PodStatus},
    {"", "PersistentVolumeClaim", ClaimStatus},
    {"apiextensions.k8s.io", "CustomResourceDefinition", DefinitionStatus},
});

}  // namespace

ObjectStatus StatusOf(const Node& object) {
  if (const Node& metadata = object["metadata"]; !metadata["deletionTimestamp"].is_null()) {
    std::string message = "it is being deleted";
    for (const Node& finalizer : metadata["finalizers"].items()) {
      message += fmt::format(", held by finalizer {}", finalizer.AsString());
    }
    return Pending(std::move(message));
  }
  const std::string_view group = kube::GroupOf(object["apiVersion"].AsString());
  const std::string& kind = object["kind"].AsString();
  if (IsFluxGroup(group)) return FluxStatus(object);
  for (const Rule& rule : kRules) {
    if (rule.group == group && rule.kind == kind) return rule.status(object);
  }
  return ConventionalStatus(object);
}

}  // namespace flux::readiness
