#include "internal/readiness/conditions.h"

#include "internal/base/format.h"
#include "internal/kube/object.h"

namespace flux::readiness {
namespace {

bool LagsBehind(const document::Node& holder, const document::Node& object) {
  const int64_t generation = object["metadata"]["generation"].AsInt();
  return generation != 0 && holder["observedGeneration"].AsInt(generation) != generation;
}

}  // namespace

std::string Condition::Text() const {
  return fmt::format("{}{}{}", reason, reason.empty() || message.empty() ? "" : ": ", message);
}

Condition ConditionOf(const document::Node& object, std::string_view type) {
  const document::Node& condition = kube::FindCondition(object, type);
  return {.status = condition["status"].AsString(),
          .reason = condition["reason"].AsString(),
          .message = condition["message"].AsString(),
          .since = condition["lastTransitionTime"].AsString(),
          .stale = LagsBehind(condition, object)};
}

bool IsUnobserved(const document::Node& object) { return LagsBehind(object["status"], object); }

bool IsBeingReconciled(const document::Node& object) {
  // The condition outlives a failed attempt, with the reason ProgressingWithRetry.
  const Condition reconciling = ConditionOf(object, "Reconciling");
  return reconciling.is_true() && reconciling.reason == "Progressing";
}

bool IsCheckingHealth(const document::Node& kustomization) {
  return IsBeingReconciled(kustomization) &&
         ConditionOf(kustomization, "Reconciling").message.starts_with("Running health checks");
}

}  // namespace flux::readiness
