#include "internal/cluster/field_owners.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/cluster/prune_labels.h"
#include "internal/kube/drift.h"
#include "internal/manifests/objects.h"

namespace flux::cluster {
namespace {

bool IsApplyBy(const Node& entry, std::string_view manager) {
  return entry["manager"].AsString() == manager && entry["operation"].AsString() == "Apply";
}

// Removes the label and the annotation of prune_labels.h from a FieldsV1 set, and returns them as a
// set of their own.
Node ExtractPruneFields(Node& fields) {
  Node prune_fields;
  Node* metadata = fields.Find("f:metadata");
  if (metadata == nullptr) return prune_fields;
  for (const auto& [map, name] :
       {std::pair("f:labels", kPruneLabel), {"f:annotations", kOwnedAnnotation}}) {
    const std::string key = fmt::format("f:{}", name);
    Node* owned = metadata->Find(map);
    if (owned == nullptr || !owned->Erase(key)) continue;
    prune_fields.Ensure({"f:metadata", map, key}) = Node::Map();
    if (owned->members().empty()) metadata->Erase(map);
  }
  if (metadata->members().empty()) fields.Erase("f:metadata");
  return prune_fields;
}

void AddFields(const Node& fields, Node& sum) {
  if (sum.is_null()) sum = Node::Map();
  for (const auto& [key, below] : fields.members()) AddFields(below, sum.Ensure(key));
}

// Copies the field at the JSON pointer `steps` from `live` to `value`. If `live` lacks the field,
// removes it from `value`.
void CopyLiveValue(std::span<const std::string_view> steps, const Node& live, Node& value) {
  const std::string key = ReplaceAll(ReplaceAll(steps.front(), "~1", "/"), "~0", "~");
  const auto index = static_cast<size_t>(ParseInt(key).value_or(-1));
  Node* part = index < value.items().size() ? &value.items()[index] : value.Find(key);
  const Node& live_part = index < live.items().size() ? live.items()[index] : live[key];
  if (part == nullptr) {
    if (!live_part.is_null() && value.is_map() && steps.size() == 1) value.Ensure(key) = live_part;
  } else if (steps.size() > 1) {
    CopyLiveValue(steps.subspan(1), live_part, *part);
  } else if (!live_part.is_null()) {
    *part = live_part;
  } else if (!value.Erase(key)) {
    value.items().erase(value.items().begin() + static_cast<ptrdiff_t>(index));
  }
}

}  // namespace

bool IsApplier(const Node& entry) {
  return IsApplyBy(entry, kFieldManager) || IsApplyBy(entry, kKustomizeController);
}

bool IsAnotherOwner(const Node& entry) {
  const std::string manager = ToLower(entry["manager"].AsString());
  if (manager.starts_with("kubectl") || manager.starts_with(kFieldManager) ||
      manager == kKustomizeController)
    return false;
  // Platforms such as OpenShift decide a Namespace's pod security level for themselves.
  const auto is_pod_security = [](const Node::Member& label) {
    return label.key.starts_with("f:pod-security.kubernetes.io/");
  };
  return entry["operation"].AsString() == "Apply" || manager == "manager" ||
         manager.contains("controller") || manager.contains("operator") ||
         std::ranges::any_of(entry["fieldsV1"]["f:metadata"]["f:labels"].members(),
                             is_pod_security);
}

const Node& ApplyEntryOf(const Node& live, std::string_view manager) {
  static const Node kAbsent;
  const std::vector<Node>& entries = live["metadata"]["managedFields"].items();
  const auto found =
      std::ranges::find_if(entries, [&](const Node& entry) { return IsApplyBy(entry, manager); });
  return found == entries.end() ? kAbsent : *found;
}

bool WasCreatedWithPruneLabel(const Node& live) {
  return ApplyEntryOf(live, kFieldManager)["fieldsV1"]["f:metadata"]["f:labels"].Find(
             fmt::format("f:{}", kPruneLabel)) != nullptr;
}

std::vector<std::string> FieldsToHandOver(const Node& desired, const Node& live) {
  Node entry = ApplyEntryOf(live, kFieldManager);
  ExtractPruneFields(entry.Ensure("fieldsV1"));
  return kube::FindDroppedFields(desired, entry);
}

Node ManagedFieldsAfterHandOver(const Node& live) {
  Node provider_entry = ApplyEntryOf(live, kFieldManager);
  Node entries = live["metadata"]["managedFields"];
  if (provider_entry.is_null()) return entries;
  Node prune_fields = ExtractPruneFields(provider_entry.Ensure("fieldsV1"));
  Node controller_entry = ApplyEntryOf(live, kKustomizeController);
  if (controller_entry.is_null()) controller_entry = provider_entry;
  controller_entry.Ensure("manager") = kKustomizeController;
  AddFields(provider_entry["fieldsV1"], controller_entry.Ensure("fieldsV1"));
  std::erase_if(entries.items(), IsApplier);
  entries.Append(std::move(controller_entry));
  if (!prune_fields.is_null()) {
    provider_entry.Ensure("fieldsV1") = std::move(prune_fields);
    entries.Append(std::move(provider_entry));
  }
  return entries;
}

Node AsControllerApplies(Node built, const Node& live, const Node& root) {
  if (root.is_null()) return built;
  for (const char* label :
       {"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"}) {
    const Node& value = live["metadata"]["labels"][label];
    if (!value.is_null()) built.Ensure({"metadata", "labels", label}) = value;
  }
  // A CRD is read without its spec, so its live values are not known.
  if (live.is_null() || kube::IsCrd(built)) return built;
  for (const std::string& pointer : manifests::IgnoredPointers(built, root)) {
    const std::vector<std::string_view> steps = Split(pointer, '/');
    if (steps.size() > 1) CopyLiveValue(std::span(steps).subspan(1), live, built);
  }
  return built;
}

}  // namespace flux::cluster
