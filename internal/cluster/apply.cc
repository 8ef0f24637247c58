#include "internal/cluster/apply.h"

#include "internal/base/log.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/prune_protection.h"
#include "internal/kube/lenient_apply.h"
#include "internal/kube/staged_apply.h"

namespace flux::cluster {
namespace {

constexpr std::string_view kCannotHandOver =
    "Cannot hand Flux's objects over to kustomize-controller";

Node WithPruneLabel(Node object, const ObjectRefs& listed, const ObjectRef& root) {
  object.Ensure({"metadata", "labels", kPruneLabel}) = "disabled";
  if (ObjectRef::Of(object) == root) {
    object.Ensure({"metadata", "annotations", kOwnedAnnotation}) = FormatOwned(listed);
  }
  return object;
}

// Commits often drop fields of the controllers, the sync objects and the user's own objects. Once
// such an object has a single owner, Flux can remove a field even if the provider never runs again.
// The hand-over costs a request, so the release's other objects get it only when they need it.
bool IsHandedOverAtOnce(const Node& built) {
  return !IsPartOfFlux(built) || IsController(built) || IsFluxGroup(ObjectRef::Of(built).group());
}

// This needs no resourceVersion, because a new object has no other owner whose entry could be lost.
Status HandOverCreated(const Connection& cluster, const Node& created) {
  Node patch;
  patch.Ensure({"metadata", "managedFields"}) = ManagedFieldsAfterHandOver(created);
  return PatchIfPresent(cluster, ObjectRef::Of(created), patch);
}

Status HandOver(const Connection& cluster, const ObjectRef& ref) {
  return Retry(cluster.context, {.max_attempts = 10, .retryable = IsConflict}, [&]() -> Status {
    const Node live = TRY(GetOrNull(cluster, ref, /*metadata_only=*/true));
    if (live.is_null()) return {};
    const Node metadata = Node::Map({{"resourceVersion", live["metadata"]["resourceVersion"]},
                                     {"managedFields", ManagedFieldsAfterHandOver(live)}});
    return PatchIfPresent(cluster, ref, Node::Map({{"metadata", metadata}}));
  });
}

// A server-side apply removes only the keys that an earlier one set, and other tools write Secrets
// in other ways.
Status RemoveStaleKeys(const Connection& cluster, const SecretChange& change) {
  if (change.stale_keys.empty()) return {};
  Node patch;
  for (const std::string& key : change.stale_keys) patch.Ensure({"data", key});
  return PatchIfPresent(cluster, ObjectRef::Of(change.desired), patch);
}

}  // namespace

Status ProtectLiveObjects(const Connection& cluster, const Node& live_root,
                          const PendingWrites& writes) {
  constexpr std::string_view kCannotProtect = "Cannot protect Flux from pruning itself";
  if (!live_root.is_null() && ReadOwnedList(live_root) != writes.listed) {
    TRY(WithSummary(kCannotProtect, WriteOwnedList(cluster, NameOf(live_root), writes.listed)));
  }
  return WithSummary(kCannotProtect, ProtectFromPruning(cluster, writes.unprotected));
}

Status HandOverFields(const Connection& cluster, std::span<const PendingObject> objects) {
  return WithSummary(kCannotHandOver, ParallelFor(objects.size(), kParallelRequests, [&](size_t i) {
                       return objects[i].needs_hand_over ? HandOver(cluster, objects[i].ref())
                                                         : Status();
                     }));
}

Status ApplyDirectly(const Connection& cluster, const Node& root, const ObjectRefs& listed,
                     std::span<const PendingObject> objects,
                     std::span<const SecretChange> secrets) {
  constexpr std::string_view kCannotApply = "Cannot apply Flux's manifests";
  std::vector<Node> manifests;
  std::vector<ObjectRef> replaced;
  std::vector<size_t> to_hand_over;
  ObjectRefs as_provider;

  for (const PendingObject& object : objects) {
    if (object.must_be_replaced) replaced.push_back(object.ref());
    if (object.is_owned && object.is_created()) {
      if (IsHandedOverAtOnce(object.built)) to_hand_over.push_back(manifests.size());
      manifests.push_back(WithPruneLabel(object.built, listed, ObjectRef::Of(root)));
      as_provider.insert(object.ref());
    } else {
      manifests.push_back(AsControllerApplies(object.built, object.live, root));
    }
  }
  for (const SecretChange& secret : secrets) {
    manifests.push_back(secret.desired);
    as_provider.insert(ObjectRef::Of(secret.desired));
  }
  if (manifests.empty()) return {};

  Log(LogLevel::kInfo, "applying {} objects to {}", manifests.size(), cluster.client.address());
  if (!replaced.empty()) TRY(WithSummary(kCannotApply, DeleteAndWait(cluster, replaced)));
  const auto manager_of = [&](const Node& object) {
    return as_provider.contains(ObjectRef::Of(object)) ? kFieldManager : kKustomizeController;
  };
  const std::vector<kube::Applied> replies = TRY(WithSummary(
      kCannotApply, kube::ApplyInStages(cluster.context, cluster.client, manifests, manager_of)));
  for (const kube::Applied& reply : replies)
    WarnOfUnknownFields(cluster, ObjectRef::Of(reply.object), reply.unknown_fields);
  TRY(WithSummary(kCannotHandOver,
                  ParallelFor(to_hand_over.size(), kParallelRequests, [&](size_t i) {
                    return HandOverCreated(cluster, replies[to_hand_over[i]].object);
                  })));
  for (const SecretChange& secret : secrets) TRY(RemoveStaleKeys(cluster, secret));
  return {};
}

Status RemoveOtherRefs(const Connection& cluster, const Node& live, const Node& built) {
  Node patch;
  for (const auto& [field, value] : live["spec"]["ref"].members()) {
    if (built["spec"]["ref"][field].is_null()) patch.Ensure({"spec", "ref", field});
  }
  return patch.is_null() ? Status() : PatchIfPresent(cluster, ObjectRef::Of(built), patch);
}

Status SetNamespaceLabel(const Connection& cluster, const std::string& namespace_name,
                         const char* label, const std::string& value) {
  Node patch;
  patch.Ensure({"metadata", "labels", label}) = value.empty() ? Node() : Node(value);
  return PatchIfPresent(cluster, NamespaceRef(namespace_name), patch);
}

}  // namespace flux::cluster
