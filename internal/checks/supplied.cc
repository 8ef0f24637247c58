#include "internal/checks/supplied.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/references.h"
#include "internal/cluster/secret_change.h"

namespace flux::checks {

using document::Node;
using kube::ObjectRef;

Status CheckIsNotWrittenTwice(std::string_view attribute, const cluster::ObjectRefs& wanted,
                              const cluster::ObjectRefs& reserved) {
  for (const ObjectRef& ref : wanted) {
    if (!reserved.contains(ref)) continue;
    return Refuse("An object is configured twice",
                  fmt::format("{} is in {}, and this resource also writes it in another way: as "
                              "one of Flux's own objects, as a credential, or as an entry of "
                              "secrets or config_maps. Keep one of the two.",
                              ref.ToString(), attribute));
  }
  return {};
}

Status CheckMaySupply(std::span<const cluster::SuppliedObject> wanted,
                      const cluster::LiveObjects& live, const std::string& namespace_name) {
  std::vector<std::string> commands;
  for (const cluster::SuppliedObject& object : wanted) {
    const ObjectRef ref = object.ref();
    const Node& found = cluster::FindObject(live, ref);
    if (found.is_null() || cluster::IsSuppliedTo(found, namespace_name) ||
        cluster::IsAppliedByFlux(found))
      continue;
    // The provider wrote it as the Git credential or the image pull Secret, or has lost its label.
    if (ref.ns == namespace_name &&
        found["metadata"]["labels"][cluster::kSuppliedToLabel].is_null() &&
        !cluster::ApplyEntryOf(found, cluster::kFieldManager).is_null())
      continue;
    commands.push_back(fmt::format("kubectl label --overwrite -n {} {} {} {}={}", ref.ns,
                                   ToLower(ref.kind), ref.name, cluster::kSuppliedToLabel,
                                   namespace_name));
  }
  if (commands.empty()) return {};
  return Refuse(
      "An object already exists",
      fmt::format("An entry of secrets or config_maps names an object that someone else made. "
                  "Remove the entry, or hand the object over, after which this resource overwrites "
                  "it, and deletes it on destroy:{}\n\nIf another Terraform resource manages the "
                  "object, first forget that resource with a `removed` block.",
                  Bullets(commands)));
}

std::vector<cluster::SuppliedChange> FindSuppliedChanges(
    std::span<const cluster::SuppliedObject> wanted, const cluster::LiveObjects& live,
    WarningLog& warnings) {
  std::vector<cluster::SuppliedChange> changes;
  for (const cluster::SuppliedObject& object : wanted) {
    const Node& found = cluster::FindObject(live, object.ref());
    std::optional<cluster::SuppliedChange> change = cluster::CompareSupplied(object, found);
    if (!change) continue;
    if (!cluster::IsAppliedByFlux(found)) {
      changes.push_back(*std::move(change));
      continue;
    }
    warnings.Add("An object is left to Flux",
                 fmt::format("{}, but {} applies it, and would undo a change. Change it in that "
                             "Kustomization's source.",
                             change->Describe(), cluster::AppliedBy(found).ToString()));
  }
  return changes;
}

bool WillBeAppliedByFlux(const ObjectRef& ref, const forecast::Forecast& after) {
  return std::ranges::any_of(after.kustomizations, [&](const auto& entry) {
    return cluster::ContainsObject(entry.second.objects, ref);
  });
}

Status CheckIsNoLongerNeeded(const ObjectRef& removed, std::span<const Node> built,
                             std::span<const Node> live, const forecast::Forecast& after) {
  // Each later version of an object replaces the earlier one.
  std::map<std::string, const Node*> objects;
  const auto add = [&](const Node& object) { objects[ObjectRef::Of(object).ToString()] = &object; };
  const auto is_pruned = [&](const Node& object) {
    const forecast::KustomizationForecast* applier = after.Find(cluster::AppliedBy(object));
    return applier != nullptr && !applier->unknown &&
           !WillBeAppliedByFlux(ObjectRef::Of(object), after);
  };
  for (const auto& [ref, predicted] : after.kustomizations) {
    if (!is_pruned(predicted.kustomization)) add(predicted.kustomization);
  }
  for (const Node& object : live) {
    if (!cluster::IsKustomization(object) && !is_pruned(object)) add(object);
  }
  for (const auto& [ref, object] : after.declared) add(object);
  for (const Node& object : built) add(object);

  std::vector<std::string> users;
  for (const auto& [name, object] : objects) {
    if (cluster::Needs(*object, removed)) users.push_back(name);
  }
  if (users.empty()) return {};
  return Refuse(
      "An object is still in use",
      fmt::format(
          "{} would be deleted, because secrets or config_maps no longer has its entry. "
          "These objects still need it:{}\n\nKeep the entry until they no longer name it. "
          "To keep the object without an entry, first run:\n  kubectl label -n {} {} {} {}-",
          removed.ToString(), Bullets(users), removed.ns, ToLower(removed.kind), removed.name,
          cluster::kSuppliedToLabel));
}

}  // namespace flux::checks
