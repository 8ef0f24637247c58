#include "internal/bootstrap/install.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/ownership.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

Status Apply(const Task& task, const Delta& delta, const FluxBuild& build) {
  constexpr std::string_view kCannotApply = "Cannot apply Flux's manifests";
  TRY(Titled(kCannotApply, ApplyTakingOver(task, delta.to_apply)));
  TRY(Titled(kCannotApply, ApplyAsController(task, delta.to_apply_as_controller, build.root())));
  for (const SecretChange& secret : delta.secrets) TRY(RemoveStaleKeys(task, secret));
  return {};
}

std::vector<Node> Extract(const ObjectRef& ref, std::vector<Node>& objects) {
  const auto found = std::ranges::find(objects, ref, ObjectRef::Of);
  if (found == objects.end()) return {};
  std::vector<Node> extracted{std::move(*found)};
  objects.erase(found);
  return extracted;
}

// A tag or a commit that someone set by hand outlasts an apply, and outranks our branch.
Status RemoveOtherRefs(const Task& task, const Node& live, const Node& desired) {
  Node patch;
  for (const auto& [field, value] : live["spec"]["ref"].members()) {
    if (desired["spec"]["ref"][field].is_null()) patch.Ensure({"spec", "ref", field});
  }
  return patch.is_null() ? Status() : PatchIfPresent(task, ObjectRef::Of(desired), patch);
}

}  // namespace

Result<Delta> FindDelta(const Task& task, const Spec& spec, const Repository& repository,
                        const Installation& installation, const Proposal& proposal) {
  const FluxBuild& build = proposal.goal.build;
  Delta delta;
  LiveObjects counterparts;
  if (!installation.empty()) {
    counterparts = TRY(ReadLiveCounterparts(task, build, installation.Objects()));
  }

  // A CRD is compared without its schema, and a list without the entries that only the cluster
  // has. So an object is also sent unless Git already held it as it is.
  std::map<ObjectRef, const Node*> before;
  if (proposal.before) {
    for (const Node& object : proposal.before->objects) before[ObjectRef::Of(object)] = &object;
  }
  const Node& root = build.root();
  const std::string& ns = spec.namespace_name();
  const bool is_move = IsMove(installation, proposal.goal);
  for (const Node& desired : build.objects) {
    const ObjectRef ref = ObjectRef::Of(desired);
    const Node& live = LiveOrNull(counterparts, ref);
    if (!IsOursToApply(desired, live, root)) continue;
    const bool moves = is_move && (ref == SourceRef(ns) || ref == RootRef(ns));
    if (!moves && !live.is_null() && before.contains(ref) && *before.at(ref) == desired &&
        DriftedFields(desired, live, root).empty() && !WeHoldDroppedField(desired, live)) {
      continue;
    }
    delta.to_apply.push_back(desired);
    if (ControllerHoldsDroppedField(desired, live, root)) {
      delta.to_apply_as_controller.push_back(desired);
    }
  }

  delta.secrets = TRY(CompareSecrets(task, spec, repository, build.source(), installation.empty()));
  for (const SecretChange& secret : delta.secrets) delta.to_apply.push_back(secret.desired);
  return delta;
}

Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate) {
  for (const Node& object : delta.to_apply) {
    const ObjectRef ref = ObjectRef::Of(object);
    const Result<kube::Resource> resource =
        task.cluster().Resolve(task.context, ref.api_version, ref.kind);
    if (FailedWith(resource, ErrorCode::kNotFound) ||
        (resource && resource->namespaced && ref.ns.empty())) {
      return Refuse(
          "The cluster cannot take an object",
          fmt::format("{}: {}.", ref.ToString(),
                      resource ? "it has no metadata.namespace" : resource.error().message));
    }
  }

  const std::string& ns = spec.namespace_name();
  std::vector<kube::Action> actions{{"patch", SourceRef(ns)}, {"patch", RootRef(ns)}};
  for (const Node& crd : crds_to_migrate) {
    const ObjectRef kind{crd["spec"]["group"].AsString(), crd["spec"]["names"]["kind"].AsString()};
    actions.insert(actions.end(), {{"list", kind}, {"patch", kind}});
  }
  return Titled("The Kubernetes user may not install Flux",
                kube::CheckPermissions(task.context, task.cluster(), delta.to_apply, actions));
}

Status Install(const Task& task, const Installation& installation, const Goal& goal, Delta delta) {
  Log(LogLevel::kInfo, "applying {} objects to {}", delta.to_apply.size(),
      task.cluster().address());
  const FluxBuild& build = goal.build;
  if (!IsHeld(installation.root)) return Apply(task, delta, build);

  const ObjectRef root = RootRef(build.namespace_name);
  const Delta last{.to_apply = Extract(root, delta.to_apply),
                   .to_apply_as_controller = Extract(root, delta.to_apply_as_controller)};
  TRY(Apply(task, delta, build));
  if (IsOursToApply(build.source(), installation.source, build.root())) {
    TRY(RemoveOtherRefs(task, installation.source, build.source()));
  }
  TRY(WaitForSource(task, goal));
  TRY(Apply(task, last, build));
  return Release(task, build.namespace_name);
}

}  // namespace flux::bootstrap
