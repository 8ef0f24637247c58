#include "internal/cluster/comparison.h"

#include <algorithm>

#include "internal/cluster/field_owners.h"
#include "internal/kube/drift.h"
#include "internal/kube/lenient_apply.h"

namespace flux::cluster {
namespace {

using Paths = std::vector<std::string>;

void AddNew(Paths more, Paths& paths) {
  for (std::string& path : more) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
  }
}

bool IsSyncObjectOf(const ObjectRef& ref, const Node& root) {
  return IsSyncObject(ref, root.is_null() ? ref.ns : NameOf(root));
}

// Whether another Kustomization or another Flux applies `live`. Two installations in one cluster
// share the CRDs, and each puts its own labels on them in turn.
bool IsAppliedByAnother(const Node& built, const Node& live, const Node& root) {
  const ObjectRef ref = ObjectRef::Of(built);
  if (IsController(built) || IsSyncObjectOf(ref, root)) return false;
  const ObjectRef applier = AppliedBy(live);
  const std::string& instance = AppLabel(live, "instance");
  return (!applier.name.empty() && applier != ObjectRef::Of(root)) ||
         (ref.ns.empty() && IsPartOfFlux(built) && !instance.empty() &&
          instance != AppLabel(built, "instance") && ref.kind != "Namespace");
}

// Compares a CRD by its metadata alone. An edit to the schema shows there, because the editor takes
// over spec.versions in managedFields.
Paths CompareCrd(const Node& desired, const Node& live) {
  Paths fields =
      kube::FindDrift(Node::Map({{"metadata", desired["metadata"]}}), live, IsAnotherOwner);
  const std::vector<Node>& entries = live["metadata"]["managedFields"].items();
  if (!entries.empty() && std::ranges::none_of(entries, [](const Node& entry) {
        return (IsApplier(entry) || IsAnotherOwner(entry)) &&
               entry["fieldsV1"]["f:spec"].Find("f:versions") != nullptr;
      })) {
    fields.emplace_back("spec.versions");
  }
  return fields;
}

// An admission policy may refuse the user and still let Flux through.
bool IsInvalidForAnyone(const Error& error, const kube::Rejection& rejection) {
  return error.code == ErrorCode::kInvalid && !rejection.by_admission;
}

// Returns the `suspects` that the dry run really changed. Other changes do not count, since
// admission may add something new to every write.
Paths ConfirmedBy(const Node& dry_run, const Node& live, Paths suspects) {
  Paths changed = kube::FindDrift(dry_run, live);
  AddNew(kube::FindDrift(live, dry_run), changed);
  std::erase_if(suspects, [&](const std::string& suspect) {
    return std::ranges::none_of(
        changed, [&](const std::string& path) { return kube::PathsOverlap(suspect, path); });
  });
  return suspects;
}

}  // namespace

Result<Comparison> Compare(const Connection& cluster, const Node& built, const Node& live,
                           const Node& root, DryRun dry_run) {
  if (IsAppliedByAnother(built, live, root)) return {};
  if (kube::IsCrd(built)) return Comparison{CompareCrd(built, live)};

  const Node desired = AsControllerApplies(built, live, root);
  const Paths dropped = kube::FindDroppedFields(desired, ApplyEntryOf(live, kKustomizeController));
  Paths suspects = kube::FindDrift(desired, live, IsAnotherOwner);
  AddNew(dropped, suspects);
  AddNew(kube::FindLongerLists(desired, live, IsAnotherOwner), suspects);
  Comparison comparison;
  if (!suspects.empty() || dry_run == DryRun::kAlways) {
    kube::Rejection rejection;
    Result<kube::Applied> tried = kube::ApplyKnownFields(
        cluster.context, cluster.client, desired,
        {.manager = kKustomizeController, .dry_run = true, .rejection = &rejection});
    TRY(cluster.context.Check());
    if (tried) {
      comparison.fields = ConfirmedBy(tried->object, live, std::move(suspects));
      comparison.unknown_fields = std::move(tried->unknown_fields);
    } else if (IsInvalidForAnyone(tried.error(), rejection)) {
      comparison.fields = std::move(suspects);
      comparison.rejection = std::move(tried).error();
    } else {
      comparison.fields = kube::FindDrift(desired, live, [](const Node& entry) {
        return IsApplier(entry) || IsAnotherOwner(entry);
      });
      if (IsSyncObjectOf(ObjectRef::Of(built), root)) AddNew(dropped, comparison.fields);
    }
  }
  // A dry run does not show the removal of fields that the provider's field manager also owns.
  if (WasCreatedWithPruneLabel(live)) AddNew(FieldsToHandOver(desired, live), comparison.fields);
  return comparison;
}

}  // namespace flux::cluster
