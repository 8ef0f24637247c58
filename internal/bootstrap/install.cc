#include "internal/bootstrap/install.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/bootstrap/take_over.h"
#include "internal/kube/permissions.h"

namespace flux::bootstrap {
namespace {

Status Apply(const Task& task, std::span<const Node> objects) {
  return Titled("Cannot apply Flux's manifests", ApplyTakingOver(task, objects));
}

}  // namespace

Result<Delta> FindDelta(const Task& task, const Spec& spec, const Repository& repository,
                        const Installation& installation, const Proposal& proposal) {
  const FluxBuild& build = proposal.goal.build;
  Delta delta;
  LiveObjects counterparts;
  if (!installation.empty()) counterparts = TRY(ReadLiveCounterparts(task, build));

  // A CRD is compared without its schema, and a list without the entries that only the cluster
  // has. So an object is also sent unless Git already held it as it is.
  std::map<ObjectRef, const Node*> before;
  if (proposal.before) {
    for (const Node& object : proposal.before->objects) before[ObjectRef::Of(object)] = &object;
  }
  const Node& root = build.root();
  for (const Node& desired : build.objects) {
    const ObjectRef ref = ObjectRef::Of(desired);
    const Node& live = LiveOrNull(counterparts, ref);
    if (!IsOursToApply(desired, live, root)) continue;
    if (live.is_null() || !before.contains(ref) || *before.at(ref) != desired ||
        !DriftedFields(desired, live, root).empty() || HoldsDroppedField(desired, live)) {
      delta.to_apply.push_back(desired);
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

Status Install(const Task& task, const Goal& goal, Delta delta, bool is_move) {
  const FluxBuild& build = goal.build;
  const ObjectRef root = RootRef(build.namespace_name);
  const bool root_waits = is_move && std::erase_if(delta.to_apply, [&](const Node& object) {
                                       return ObjectRef::Of(object) == root;
                                     }) > 0;
  Log(LogLevel::kInfo, "applying {} objects to {}", delta.to_apply.size(),
      task.cluster().address());
  TRY(Apply(task, delta.to_apply));
  for (const SecretChange& secret : delta.secrets) TRY(RemoveStaleKeys(task, secret));
  if (!is_move) return {};

  TRY(WaitForSource(task, goal));
  if (root_waits) TRY(Apply(task, {&build.root(), 1}));
  return Release(task, build.namespace_name);
}

}  // namespace flux::bootstrap
