#include "internal/kube/staged_apply.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"

namespace flux::kube {
namespace {

using std::chrono::milliseconds;

// How long the cluster may take to start serving a CRD.
constexpr Duration kEstablishTimeout = std::chrono::minutes(1);

enum class Stage : uint8_t {
  kDefinitions,
  kSupport,
  kRoleBindings,  // RBAC checks a binding against its role, which must be there first
  kWorkloads,
  kCustom,
  kWebhooks,
};

Stage StageOfKind(const ObjectRef& ref) {
  static const std::map<std::pair<std::string_view, std::string_view>, Stage> stages = {
      {{"apiextensions.k8s.io", "CustomResourceDefinition"}, Stage::kDefinitions},
      {{"", "Namespace"}, Stage::kDefinitions},
      {{"rbac.authorization.k8s.io", "ClusterRole"}, Stage::kDefinitions},
      {{"rbac.authorization.k8s.io", "ClusterRoleBinding"}, Stage::kSupport},
      {{"rbac.authorization.k8s.io", "Role"}, Stage::kSupport},
      {{"", "ConfigMap"}, Stage::kSupport},
      {{"", "LimitRange"}, Stage::kSupport},
      {{"", "ResourceQuota"}, Stage::kSupport},
      {{"", "Secret"}, Stage::kSupport},
      {{"", "Service"}, Stage::kSupport},
      {{"", "ServiceAccount"}, Stage::kSupport},
      {{"networking.k8s.io", "IngressClass"}, Stage::kSupport},
      {{"networking.k8s.io", "NetworkPolicy"}, Stage::kSupport},
      {{"node.k8s.io", "RuntimeClass"}, Stage::kSupport},
      {{"scheduling.k8s.io", "PriorityClass"}, Stage::kSupport},
      {{"storage.k8s.io", "StorageClass"}, Stage::kSupport},
      {{"rbac.authorization.k8s.io", "RoleBinding"}, Stage::kRoleBindings},
      {{"admissionregistration.k8s.io", "MutatingWebhookConfiguration"}, Stage::kWebhooks},
      {{"admissionregistration.k8s.io", "ValidatingWebhookConfiguration"}, Stage::kWebhooks},
  };
  const auto found = stages.find({ref.group(), ref.kind});
  return found == stages.end() ? Stage::kWorkloads : found->second;
}

struct Step {
  const Node* object = nullptr;
  Step* crd = nullptr;  // the step that defines this object's kind
  bool defines_needed_kind = false;
  Applied reply;
};

void LinkToDefinitions(std::vector<Step>& steps) {
  std::map<std::pair<std::string, std::string>, Step*> by_group_and_kind;
  for (Step& step : steps) {
    if (!IsCrd(*step.object)) continue;
    const Node& spec = (*step.object)["spec"];
    by_group_and_kind.emplace(std::pair(spec["group"].AsString(), spec["names"]["kind"].AsString()),
                              &step);
  }
  for (Step& step : steps) {
    const ObjectRef ref = ObjectRef::Of(*step.object);
    const auto found = by_group_and_kind.find({std::string(ref.group()), ref.kind});
    if (found == by_group_and_kind.end()) continue;
    step.crd = found->second;
    step.crd->defines_needed_kind = true;
  }
}

// kUnavailable while it may yet be.
Status CheckEstablished(const Node& crd) {
  const std::string name = ObjectRef::Of(crd).ToString();
  const Node& names = FindCondition(crd, "NamesAccepted");
  const Node& established = FindCondition(crd, "Established");
  if (names["status"].AsString() == "False") {
    return Fail(ErrorCode::kFailed, "the cluster does not accept the names of {}: {}", name,
                names["message"].AsString());
  }
  if (crd["metadata"].Find("deletionTimestamp")) {
    return Fail(ErrorCode::kFailed, "{} is being deleted", name);
  }
  if (established["status"].AsString() == "True") return {};
  return Fail(ErrorCode::kUnavailable, "the cluster has not established {}", name);
}

// `crd` is the object as last seen, and is kept so.
Status AwaitEstablished(const Context& context, Client& client, Node& crd) {
  const RetryPolicy policy{.max_attempts = INT32_MAX,
                           .first_pause = milliseconds(100),
                           .longest_pause = milliseconds(500)};
  bool fresh = true;
  return Retry(context, policy, [&]() -> Status {
    if (!std::exchange(fresh, false)) crd = TRY(client.Get(context, ObjectRef::Of(crd)));
    return CheckEstablished(crd);
  });
}

// Reads each of the CRDs that was not established when it was last seen.
Status LookAgain(const Context& context, Client& client, std::span<Step* const> crds) {
  return ParallelFor(crds.size(), kParallelRequests, [&](size_t i) -> Status {
    Node& crd = crds[i]->reply.object;
    if (FailedWith(CheckEstablished(crd), ErrorCode::kUnavailable))
      crd = TRY(client.Get(context, ObjectRef::Of(crd)));
    return {};
  });
}

Status ApplyStep(const Context& context, Client& client, const std::string& manager, Step& step) {
  Rejection rejection;
  // A changed CRD stays established while its new versions and fields take a moment to be served,
  // and longer where there are several API servers.
  const auto lagging = [&](const Error& error) {
    return step.crd != nullptr &&
           (error.code == ErrorCode::kNotFound || !rejection.unknown_fields.empty());
  };
  step.reply = TRY(Retry(context, {.max_attempts = 10, .retryable = lagging}, [&] {
    return ApplyKnownFields(
        context, client, *step.object,
        {.manager = manager, .metadata_only = !step.defines_needed_kind, .rejection = &rejection});
  }));
  return {};
}

}  // namespace

Result<std::vector<Applied>> ApplyInStages(
    const Context& context, Client& client, std::span<const Node> objects,
    const std::function<std::string(const Node&)>& manager_of) {
  client.LearnKinds(objects);
  std::vector<Step> steps;
  for (const Node& object : objects) steps.push_back({&object});
  LinkToDefinitions(steps);
  std::map<Stage, std::vector<Step*>> stages;
  std::set<ObjectRef> seen;
  for (Step& step : steps) {
    const ObjectRef ref = ObjectRef::Of(*step.object);
    if (!seen.insert(ref).second) {
      return Fail(ErrorCode::kInvalid, "{} appears twice among the objects to apply",
                  ref.ToString());
    }
    stages[step.crd != nullptr ? Stage::kCustom : StageOfKind(ref)].push_back(&step);
  }

  std::vector<Step*> needed_crds;
  for (Step& step : steps) {
    if (step.defines_needed_kind) needed_crds.push_back(&step);
  }
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    std::vector<Step*>& members = stage->second;
    // The server establishes CRDs one after another, so the awaited ones are sent first.
    std::ranges::stable_partition(members, &Step::defines_needed_kind);
    Log(LogLevel::kDebug, "applying {} objects in stage {}", members.size(),
        static_cast<int>(stage->first) + 1);
    const auto apply = [&] {
      return ParallelFor(members.size(), kParallelRequests, [&](size_t i) {
        return ApplyStep(context, client, manager_of(*members[i]->object), *members[i]);
      });
    };
    const auto next = std::next(stage);
    if (stage->first == Stage::kCustom) {
      const Context waiting = context.WithTimeout(kEstablishTimeout);
      for (Step* crd : needed_crds) TRY(AwaitEstablished(waiting, client, crd->reply.object));
    }
    if (stage != stages.begin() && next != stages.end() && next->first == Stage::kCustom) {
      // The CRDs are usually established by now, and this look costs no round trip of its own.
      TRY(RunTogether({apply, [&] { return LookAgain(context, client, needed_crds); }}));
    } else {
      TRY(apply());
    }
  }

  std::vector<Applied> replies;
  for (Step& step : steps) replies.push_back(std::move(step.reply));
  return replies;
}

}  // namespace flux::kube
