#include "internal/bootstrap/install.h"

#include <algorithm>

#include "internal/base/log.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/move.h"
#include "internal/bootstrap/ownership.h"
#include "internal/bootstrap/sync_wait.h"
#include "internal/checks/wording.h"
#include "internal/cluster/marking.h"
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
  return patch.is_null() ? Status() : cluster::PatchIfPresent(task, ObjectRef::Of(desired), patch);
}

Node WithMarks(Node object, const ObjectRefs& listed, const ObjectRef& root) {
  object.Ensure({"metadata", "labels", cluster::kPruneLabel}) = "disabled";
  if (ObjectRef::Of(object) == root) {
    object.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(listed);
  }
  return object;
}

bool SecretMayBeForeign(const Request& request, const Proposal& proposal) {
  const Record* previous = request.previous;
  return previous == nullptr || proposal.is_new_cluster || previous->provenance.secret_is_foreign ||
         previous->spec.files.sync.secret_name != request.spec.files.sync.secret_name;
}

}  // namespace

Result<Delta> FindDelta(const Task& task, const Request& request, const Repository& repository,
                        const Installation& installation, const Proposal& proposal,
                        const Prospect& prospect) {
  const Spec& spec = request.spec;
  const FluxBuild& build = proposal.goal.build;
  Delta delta;
  LiveObjects counterparts;
  if (!installation.empty()) {
    counterparts = TRY(ReadLiveCounterparts(task, build, installation.Objects()));
  }

  // A CRD is compared without its schema, and a list without the entries that only the cluster
  // has. So an object is also sent unless Git already held it as it is.
  std::map<ObjectRef, const Node*> before;
  if (proposal.before && proposal.goal.followed.is_our_branch) {
    for (const Node& object : proposal.before->objects) before[ObjectRef::Of(object)] = &object;
  }
  const Node& root = build.root();
  const std::string& ns = spec.namespace_name();
  const bool is_move = IsMove(installation, proposal.goal);
  delta.to_list = proposal.owned;
  delta.to_list.insert(prospect.released.begin(), prospect.released.end());
  delta.to_list.insert(prospect.dropped.begin(), prospect.dropped.end());
  // Flux would prune a controller and its CRDs in any order.
  if (cluster::ListedAsOwned(installation.root).empty()) delta.to_mark = prospect.dropped;

  for (const Node& built : build.objects) {
    const ObjectRef ref = ObjectRef::Of(built);
    const Node& live = cluster::FindObject(counterparts, ref);
    const bool is_owned = proposal.owned.contains(ref);
    if (is_owned && !live.is_null() && !cluster::IsProtected(live)) delta.to_mark.insert(ref);
    if (!IsOursToApply(built, live, root)) continue;
    Node desired = is_owned ? WithMarks(built, delta.to_list, cluster::RootRef(ns)) : built;
    const bool moves = is_move && (ref == cluster::SourceRef(ns) || ref == cluster::RootRef(ns));
    if (!moves && !live.is_null() && before.contains(ref) && *before.at(ref) == built &&
        DriftedFields(built, live, root).empty() && !WeHoldDroppedField(desired, live)) {
      continue;
    }
    delta.to_apply.push_back(std::move(desired));
    if (ControllerHoldsDroppedField(built, live, root))
      delta.to_apply_as_controller.push_back(built);
  }

  SecretChanges secrets = TRY(CompareSecrets(task, spec, repository, build.source(), installation,
                                             SecretMayBeForeign(request, proposal)));
  delta.secrets = std::move(secrets.changes);
  delta.keeps_found_login = secrets.keeps_found_login;
  for (const SecretChange& secret : delta.secrets) delta.to_apply.push_back(secret.desired);
  return delta;
}

Status Protect(const Task& task, Installation& installation, Delta& delta) {
  constexpr std::string_view kCannotMark = "Cannot protect Flux from pruning itself";
  Node& root = installation.root;
  if (!root.is_null() && cluster::ListedAsOwned(root) != delta.to_list) {
    TRY(Titled(kCannotMark, cluster::ListAsOwned(task, cluster::NameOf(root), delta.to_list)));
    root.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(delta.to_list);
  }
  return Titled(kCannotMark, cluster::Mark(task, std::exchange(delta.to_mark, {})));
}

Status CheckMayInstall(const Task& task, const Spec& spec, const Delta& delta,
                       std::span<const Node> crds_to_migrate) {
  for (const Node& object : delta.to_apply) {
    const ObjectRef ref = ObjectRef::Of(object);
    const Result<kube::Resource> resource =
        task.cluster().Resolve(task.context, ref.api_version, ref.kind);
    if (FailedWith(resource, ErrorCode::kNotFound) ||
        (resource && resource->namespaced && ref.ns.empty())) {
      return checks::Refuse(
          "The cluster cannot take an object",
          fmt::format("{}: {}.", ref.ToString(),
                      resource ? "it has no metadata.namespace" : resource.error().message));
    }
  }

  const std::string& ns = spec.namespace_name();
  std::vector<kube::Action> actions{{"patch", cluster::SourceRef(ns)},
                                    {"patch", cluster::RootRef(ns)},
                                    {"patch", cluster::NamespaceRef(ns)}};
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

  const ObjectRef root = cluster::RootRef(build.namespace_name);
  const Delta last{.to_apply = Extract(root, delta.to_apply),
                   .to_apply_as_controller = Extract(root, delta.to_apply_as_controller)};
  if (!FollowSameRef(installation.source, build.source()) && !last.to_apply.empty()) {
    TRY(Park(task, installation.root));
  }
  TRY(Apply(task, delta, build));
  if (IsOursToApply(build.source(), installation.source, build.root())) {
    TRY(RemoveOtherRefs(task, installation.source, build.source()));
  }
  TRY(WaitForSource(task, goal));
  TRY(Apply(task, last, build));
  return Release(task, build.namespace_name);
}

}  // namespace flux::bootstrap
