#include "internal/bootstrap/direct_writes.h"

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/removal.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/marking.h"
#include "internal/kube/staged_apply.h"

namespace flux::bootstrap {
namespace {

constexpr std::string_view kCannotMark = "Cannot protect Flux from pruning itself";

Node WithMarks(Node object, const ObjectRefs& listed, const ObjectRef& root) {
  object.Ensure({"metadata", "labels", cluster::kPruneLabel}) = "disabled";
  if (ObjectRef::Of(object) == root) {
    object.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(listed);
  }
  return object;
}

// Commits often drop fields of the controllers, the sync objects and the user's own objects. With
// one owner from the start, such a field leaves even if the provider never runs again. That costs a
// second request for the marks, which the release's other objects are spared.
bool IsCreatedWithMarks(const Node& built) {
  return cluster::IsPartOfFlux(built) && !cluster::IsController(built) &&
         !cluster::IsFluxGroup(ObjectRef::Of(built).group());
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
    TRY(Titled(kCannotMark, cluster::ListAsOwned(task, cluster::NameOf(root), delta.to_list)));
    root.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
        cluster::FormatOwned(delta.to_list);
  }
  return Titled(kCannotMark, cluster::Mark(task, std::exchange(delta.to_mark, {})));
}

Status HandOverFields(const Task& task, Delta& delta) {
  return Titled("Cannot hand Flux's objects over to kustomize-controller",
                ParallelFor(delta.objects.size(), cluster::kParallelRequests, [&](size_t i) {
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
  std::vector<ObjectRef> to_mark;
  ObjectRefs as_provider;
  const ObjectRef root = cluster::RootRef(build.namespace_name);
  for (const PendingObject& object : objects) {
    if (object.must_be_replaced) replaced.push_back(object.ref());
    const bool needs_marks = object.is_owned && object.is_created();
    if (needs_marks && IsCreatedWithMarks(object.built)) {
      manifests.push_back(WithMarks(object.built, listed, root));
      as_provider.insert(object.ref());
    } else {
      if (needs_marks) to_mark.push_back(object.ref());
      manifests.push_back(cluster::AsControllerApplies(object.built, object.live, build.root()));
    }
  }
  for (const SecretChange& secret : secrets) {
    manifests.push_back(secret.desired);
    as_provider.insert(ObjectRef::Of(secret.desired));
  }
  if (manifests.empty()) return {};

  Log(LogLevel::kInfo, "applying {} objects to {}", manifests.size(), task.cluster().address());
  if (!replaced.empty()) TRY(Titled(kCannotApply, DeleteAndWait(task, replaced)));
  const auto manager_of = [&](const Node& object) {
    return as_provider.contains(ObjectRef::Of(object)) ? cluster::kFieldManager
                                                       : cluster::kKustomizeController;
  };
  const auto unknown = TRY(Titled(
      kCannotApply, kube::ApplyInStages(task.context, task.cluster(), manifests, manager_of)));
  TRY(Titled(kCannotMark, ParallelFor(to_mark.size(), cluster::kParallelRequests, [&](size_t i) {
               return cluster::PatchIfPresent(task, to_mark[i],
                                              WithMarks(cluster::StubOf(to_mark[i]), listed, root));
             })));
  for (const auto& [ref, fields] : unknown) WarnOfUnknownFields(task, ref, fields);
  for (const SecretChange& secret : secrets) TRY(RemoveStaleKeys(task, secret));
  return {};
}

}  // namespace flux::bootstrap
