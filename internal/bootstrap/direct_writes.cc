#include "internal/bootstrap/direct_writes.h"

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/removal.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/prune_protection.h"
#include "internal/kube/staged_apply.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kCannotHandOver =
    "Cannot hand Flux's objects over to kustomize-controller";
constexpr std::string_view kCannotMark = "Cannot protect Flux from pruning itself";

Node WithMarks(Node object, const ObjectRefs& listed, const ObjectRef& root) {
  object.Ensure({"metadata", "labels", cluster::kPruneLabel}) = "disabled";
  if (ObjectRef::Of(object) == root) {
    object.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(listed);
  }
  return object;
}

// Commits often drop fields of the controllers, the sync objects and the user's own objects. Once
// such an object has one owner, a field leaves it even if the provider never runs again. That costs
// a request, which the release's other objects are spared.
bool IsHandedOverAtOnce(const Node& built) {
  return !cluster::IsPartOfFlux(built) || cluster::IsController(built) ||
         cluster::IsFluxGroup(ObjectRef::Of(built).group());
}

// An object that was just made has no other owner whose entry could be lost.
Status HandOverCreated(const Task& task, const Node& created) {
  Node patch;
  patch.Ensure({"metadata", "managedFields"}) = cluster::HandedOver(created);
  return cluster::PatchIfPresent(task, ObjectRef::Of(created), patch);
}

Status HandOver(const Task& task, const ObjectRef& ref) {
  return Retry(
      task.context, {.max_attempts = 10, .retryable = cluster::IsConflict}, [&]() -> Status {
        const Node live = TRY(cluster::GetOrNull(task, ref, /*metadata_only=*/true));
        if (live.is_null()) return {};
        const Node metadata = Node::Map({{"resourceVersion", live["metadata"]["resourceVersion"]},
                                         {"managedFields", cluster::HandedOver(live)}});
        return cluster::PatchIfPresent(task, ref, Node::Map({{"metadata", metadata}}));
      });
}

}  // namespace

Status Protect(const Task& task, Installation& installation, Delta& delta) {
  Node& root = installation.root;
  if (!root.is_null() && cluster::ListedAsOwned(root) != delta.to_list) {
    TRY(WithSummary(kCannotMark, cluster::ListAsOwned(task, cluster::NameOf(root), delta.to_list)));
    root.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(delta.to_list);
  }
  return WithSummary(kCannotMark,
                     cluster::ProtectFromPruning(task, std::exchange(delta.to_mark, {})));
}

Status HandOverFields(const Task& task, Delta& delta) {
  return WithSummary(
      kCannotHandOver, ParallelFor(delta.objects.size(), cluster::kParallelRequests, [&](size_t i) {
        PendingObject& object = delta.objects[i];
        return std::exchange(object.needs_hand_over, false) ? HandOver(task, object.ref())
                                                            : Status();
      }));
}

Status ApplyDirectly(const Task& task, const FluxBuild& build, const ObjectRefs& listed,
                     std::span<const PendingObject> objects,
                     std::span<const SecretChange> secrets) {
  constexpr std::string_view kCannotApply = "Cannot apply Flux's manifests";
  std::vector<Node> manifests;
  std::vector<ObjectRef> replaced;
  std::vector<size_t> to_hand_over;
  ObjectRefs as_provider;
  const ObjectRef root = cluster::RootRef(build.namespace_name);
  for (const PendingObject& object : objects) {
    if (object.must_be_replaced) replaced.push_back(object.ref());
    if (object.is_owned && object.is_created()) {
      if (IsHandedOverAtOnce(object.built)) to_hand_over.push_back(manifests.size());
      manifests.push_back(WithMarks(object.built, listed, root));
      as_provider.insert(object.ref());
    } else {
      manifests.push_back(cluster::AsControllerApplies(object.built, object.live, build.root()));
    }
  }
  for (const SecretChange& secret : secrets) {
    manifests.push_back(secret.desired);
    as_provider.insert(ObjectRef::Of(secret.desired));
  }
  if (manifests.empty()) return {};

  Log(LogLevel::kInfo, "applying {} objects to {}", manifests.size(), task.cluster().address());
  if (!replaced.empty()) TRY(WithSummary(kCannotApply, DeleteAndWait(task, replaced)));
  const auto manager_of = [&](const Node& object) {
    return as_provider.contains(ObjectRef::Of(object)) ? cluster::kFieldManager
                                                       : cluster::kKustomizeController;
  };
  const std::vector<kube::Applied> replies = TRY(WithSummary(
      kCannotApply, kube::ApplyInStages(task.context, task.cluster(), manifests, manager_of)));
  for (const kube::Applied& reply : replies)
    WarnOfUnknownFields(task, ObjectRef::Of(reply.object), reply.unknown_fields);
  TRY(WithSummary(kCannotHandOver,
                  ParallelFor(to_hand_over.size(), cluster::kParallelRequests, [&](size_t i) {
                    return HandOverCreated(task, replies[to_hand_over[i]].object);
                  })));
  for (const SecretChange& secret : secrets) TRY(RemoveStaleKeys(task, secret));
  return {};
}

}  // namespace flux::bootstrap
