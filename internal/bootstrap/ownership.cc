#include "internal/bootstrap/ownership.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/cluster/access.h"
#include "internal/cluster/objects.h"
#include "internal/document/json.h"
#include "internal/kube/staged_apply.h"

namespace flux::bootstrap {
namespace {

// The part of `value` that one key of a FieldsV1 set names: a field, or an item of a list by its
// merge key or its value.
const Node* Select(const Node& value, std::string_view key) {
  if (ConsumePrefix(key, "f:")) return value.Find(key);
  const Node wanted = document::ParseJson(key.substr(2)).value_or(Node());
  const auto found = std::ranges::find_if(value.items(), [&](const Node& item) {
    if (!wanted.is_map()) return item == wanted;
    // A key that the item lacks was defaulted, as a port's protocol is.
    return std::ranges::all_of(wanted.members(), [&](const Node::Member& member) {
      return item[member.key].is_null() || item[member.key] == member.value;
    });
  });
  return found == value.items().end() ? nullptr : &*found;
}

bool SetsAll(const Node& value, const Node& fields) {
  return std::ranges::all_of(fields.members(), [&](const Node::Member& field) {
    if (field.key == "." || field.key == "f:protocol") return true;
    const Node* part = Select(value, field.key);
    return part != nullptr && SetsAll(*part, field.value);
  });
}

bool IsApplyBy(const Node& entry, std::string_view manager) {
  return entry["manager"].AsString() == manager && entry["operation"].AsString() == "Apply";
}

bool HoldsDroppedField(std::string_view manager, const Node& desired, const Node& live) {
  return std::ranges::any_of(live["metadata"]["managedFields"].items(), [&](const Node& entry) {
    return IsApplyBy(entry, manager) && !SetsAll(desired, entry["fieldsV1"]);
  });
}

Node AsAppliedBy(const Node& root, Node object) {
  Node& labels = object.Ensure({"metadata", "labels"});
  labels.Ensure("kustomize.toolkit.fluxcd.io/name") = root["metadata"]["name"];
  labels.Ensure("kustomize.toolkit.fluxcd.io/namespace") = root["metadata"]["namespace"];
  return object;
}

// Puts the controller's claim in place of ours, which covers the same manifest. Changes no field.
Status TakeOver(const Task& task, const ObjectRef& ref) {
  const Node live = TRY(cluster::GetOrNull(task, ref, /*metadata_only=*/true));
  std::vector<Node> entries = live["metadata"]["managedFields"].items();
  std::erase_if(entries,
                [](const Node& entry) { return IsApplyBy(entry, cluster::kFieldManager); });
  const auto theirs = std::ranges::find_if(
      entries, [](const Node& entry) { return IsApplyBy(entry, cluster::kKustomizeController); });
  if (theirs == entries.end()) return {};
  theirs->Ensure("manager") = cluster::kFieldManager;
  const Node metadata = Node::Map({{"resourceVersion", live["metadata"]["resourceVersion"]},
                                   {"managedFields", Node::List(std::move(entries))}});
  return cluster::PatchIfPresent(task, ref, Node::Map({{"metadata", metadata}}));
}

}  // namespace

bool WeHoldDroppedField(const Node& desired, const Node& live) {
  return HoldsDroppedField(cluster::kFieldManager, desired, live);
}

bool ControllerHoldsDroppedField(const Node& desired, const Node& live, const Node& root) {
  return HoldsDroppedField(cluster::kKustomizeController, AsAppliedBy(root, desired), live);
}

Status ApplyTakingOver(const Task& task, std::span<const Node> objects) {
  Status applied =
      kube::ApplyInStages(task.context, task.cluster(), objects, cluster::kFieldManager);
  if (!FailedWith(applied, ErrorCode::kInvalid)) return applied;
  for (const Node& object : objects) {
    if (!cluster::IsController(object)) continue;
    TRY(Retry(task.context, {.retryable = cluster::IsConflict},
              [&] { return TakeOver(task, ObjectRef::Of(object)); }));
  }
  return kube::ApplyInStages(task.context, task.cluster(), objects, cluster::kFieldManager);
}

Status ApplyAsController(const Task& task, std::span<const Node> objects, const Node& root) {
  std::vector<Node> labelled;
  for (const Node& object : objects) labelled.push_back(AsAppliedBy(root, object));
  return kube::ApplyInStages(task.context, task.cluster(), labelled, cluster::kKustomizeController);
}

}  // namespace flux::bootstrap
