#include "internal/cluster/supplied.h"

#include <algorithm>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/cluster/field_owners.h"

namespace flux::cluster {
namespace {

void CompareMetadata(const Node& desired, const Node& live, std::vector<std::string>& fields) {
  const Node& owned = ApplyEntryOf(live, kFieldManager)["fieldsV1"]["f:metadata"];
  for (const std::string map : {"labels", "annotations"}) {
    const Node& wanted = desired["metadata"][map];
    for (const auto& [key, value] : wanted.members()) {
      if (live["metadata"][map][key] != value) fields.push_back(fmt::format("{}.{}", map, key));
    }
    for (const auto& [field, below] : owned["f:" + map].members()) {
      std::string_view key = field;
      if (ConsumePrefix(key, "f:") && wanted.Find(key) == nullptr)
        fields.push_back(fmt::format("{}.{}", map, key));
    }
  }
}

void CompareData(const Node& desired, const Node& live, SuppliedChange& change) {
  for (const auto& [key, value] : desired["data"].members()) {
    if (live["data"][key] != value) change.fields.push_back("data." + key);
  }
  // Kubernetes fills in this type of Secret.
  if (desired["type"].AsString() == "kubernetes.io/service-account-token") return;
  for (const auto& [key, value] : live["data"].members()) {
    if (desired["data"].Find(key) != nullptr) continue;
    change.fields.push_back("data." + key);
    change.stale_keys.push_back(key);
  }
}

}  // namespace

const SuppliedObject* FindSupplied(std::span<const SuppliedObject> supplied, const ObjectRef& ref) {
  const auto found = std::ranges::find(supplied, ref, &SuppliedObject::ref);
  return found == supplied.end() ? nullptr : &*found;
}

bool IsSuppliedTo(const Node& live, const std::string& namespace_name) {
  return live["metadata"]["labels"][kSuppliedToLabel].AsString() == namespace_name;
}

std::string SuppliedChange::Describe() const {
  const std::string name = ObjectRef::Of(desired).ToString();
  return exists ? fmt::format("{} differs in {}", name, Join(fields, ", ")) : name + " is missing";
}

std::optional<SuppliedChange> CompareSupplied(const SuppliedObject& desired, const Node& live) {
  SuppliedChange change{.desired = desired.object, .exists = !live.is_null()};
  if (!change.exists) return change;
  change.must_be_replaced = live["type"] != desired.object["type"];
  if (change.must_be_replaced) change.fields.emplace_back("type");
  if (desired.has_data) CompareData(desired.object, live, change);
  CompareMetadata(desired.object, live, change.fields);
  if (change.fields.empty()) return std::nullopt;
  return change;
}

}  // namespace flux::cluster
