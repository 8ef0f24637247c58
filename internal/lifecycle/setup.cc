#include "internal/lifecycle/setup.h"

#include <algorithm>

#include "internal/checks/prerequisites.h"
#include "internal/checks/supplied.h"
#include "internal/cluster/contents.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/secret_change.h"
#include "internal/cluster/supplying.h"
#include "internal/kube/permissions.h"
#include "internal/lifecycle/secrets.h"

namespace flux::lifecycle {
namespace {

ObjectRefs RefsOfAll(const manifests::Prerequisites& prerequisites) {
  ObjectRefs refs;
  for (const std::vector<Node>& stream : prerequisites) refs.merge(cluster::RefsOf(stream));
  return refs;
}

// `prior` is null unless the resource was already in this cluster.
Status FindSuppliedChanges(const Operation& operation, const Spec& spec, const Spec* prior,
                           PendingSetup& setup) {
  const LiveObjects live = TRY(cluster::ReadSupplied(operation, spec.supplied));
  TRY(checks::CheckMaySupply(spec.supplied, live, spec.namespace_name()));
  setup.supplied = checks::FindSuppliedChanges(spec.supplied, live, operation.warnings);
  setup.shares_supplied_with_flux = std::ranges::any_of(
      live, [](const auto& entry) { return cluster::IsAppliedByFlux(entry.second); });
  if (prior == nullptr) return {};
  std::vector<cluster::SuppliedObject> removed = prior->supplied;
  std::erase_if(removed, [&](const cluster::SuppliedObject& object) {
    return cluster::FindSupplied(spec.supplied, object.ref()) != nullptr;
  });
  setup.no_longer_supplied =
      TRY(cluster::FindSuppliedToDelete(operation, spec.namespace_name(), removed));
  return {};
}

Result<std::optional<kube::Resource>> ResolveKind(const Operation& operation,
                                                  const ObjectRef& ref) {
  Result<kube::Resource> resource =
      operation.cluster().Resolve(operation.context, ref.api_version, ref.kind);
  if (FailedWith(resource, ErrorCode::kNotFound)) return std::nullopt;
  return TRY(std::move(resource));
}

// Once a prerequisite has been created it is left to others, who may replace or delete it. So one
// that the prior state lists is looked for again only if Flux is down, since it may be the cause.
Status FindAbsentPrerequisites(const Operation& operation, const Spec& spec, const Spec* prior,
                               const cluster::Installation& installation, PendingSetup& setup) {
  const ObjectRefs earlier = prior != nullptr && !installation.controllers.empty()
                                 ? RefsOfAll(prior->prerequisites)
                                 : ObjectRefs();
  for (const std::vector<Node>& stream : spec.prerequisites) operation.cluster().LearnKinds(stream);
  bool may_have_operator = false;
  for (const std::vector<Node>& stream : spec.prerequisites) {
    may_have_operator |= std::ranges::any_of(stream, checks::RunsPods);
    std::vector<Node> candidates;
    ObjectRefs new_candidates;
    for (Node object : stream) {
      const bool is_new = !earlier.contains(ObjectRef::Of(object));
      if (!is_new && installation.IsRunning()) continue;
      const std::optional<kube::Resource> resource =
          TRY(ResolveKind(operation, ObjectRef::Of(object)));
      TRY(checks::CheckPrerequisite(ObjectRef::Of(object), resource, may_have_operator));
      if (resource && !resource->namespaced) object.Ensure("metadata").Erase("namespace");
      if (is_new) new_candidates.insert(ObjectRef::Of(object));
      candidates.push_back(std::move(object));
    }

    const ObjectRefs refs = cluster::RefsOf(candidates);
    const LiveObjects live = TRY(cluster::ReadLive(operation, std::vector(refs.begin(), refs.end()),
                                                   cluster::Detail::kMetadata));
    cluster::PrerequisiteStage& own_stage = setup.prerequisites.emplace_back();
    for (Node& object : candidates) {
      const ObjectRef ref = ObjectRef::Of(object);
      const Node& found = cluster::FindObject(live, ref);
      cluster::PrerequisiteStage& stage =
          kube::IsCrd(object) || ref == cluster::NamespaceRef(ref.name) ? setup.definitions
                                                                        : own_stage;
      // An interrupted apply may have created the object, and not seen it become ready.
      if (found.is_null() ||
          (new_candidates.contains(ref) && cluster::WasCreatedAsPrerequisite(found)))
        stage.awaited.push_back(ref);
      if (found.is_null()) stage.absent.push_back(std::move(object));
    }
  }
  return {};
}

// `helm template` prints no Namespace for the objects of a chart.
Status AddMissingNamespaces(const Operation& operation, const Spec& spec, PendingSetup& setup) {
  ObjectRefs needed;
  for (const cluster::PrerequisiteStage& stage : setup.prerequisites) {
    for (const ObjectRef& ref : cluster::RefsOf(stage.absent)) {
      if (!ref.ns.empty() && ref.ns != spec.namespace_name())
        needed.insert(cluster::NamespaceRef(ref.ns));
    }
  }
  for (const ObjectRef& ref : cluster::RefsOf(setup.definitions.absent)) needed.erase(ref);
  for (const ObjectRef& ref : needed) {
    const Result<Node> live = cluster::GetOrNull(operation, ref, /*metadata_only=*/true);
    if (FailedWith(live, ErrorCode::kForbidden) || !TRY(live).is_null()) continue;
    setup.definitions.absent.push_back(cluster::StubOf(ref));
    setup.definitions.awaited.push_back(ref);
  }
  return {};
}

std::vector<Node> ListWrittenObjects(const PendingSetup& setup) {
  std::vector<Node> objects = setup.definitions.absent;
  for (const cluster::PrerequisiteStage& stage : setup.prerequisites)
    objects.insert(objects.end(), stage.absent.begin(), stage.absent.end());
  for (const cluster::SuppliedChange& change : setup.supplied) {
    objects.push_back(change.desired);
    // The dry run must not meet the live Secret, whose type cannot change.
    if (change.must_be_replaced)
      objects.back().Ensure({"metadata", "name"}) =
          cluster::NameOf(change.desired) + "-replacement";
  }
  return objects;
}

}  // namespace

Status CheckSetupHasNoOverlap(const Spec& spec, std::span<const Node> built) {
  ObjectRefs reserved = cluster::RefsOf(built);
  reserved.merge(ListManagedSecrets(spec));
  ObjectRefs supplied;
  for (const cluster::SuppliedObject& object : spec.supplied) supplied.insert(object.ref());
  TRY(checks::CheckIsNotWrittenTwice("secrets or config_maps", supplied, reserved));
  reserved.merge(supplied);
  return checks::CheckIsNotWrittenTwice("prerequisites", RefsOfAll(spec.prerequisites), reserved);
}

Result<PendingSetup> CheckSetup(const Operation& operation, const Request& request,
                                const AdmittedChange& admitted) {
  const Spec* prior =
      request.prior != nullptr && !admitted.change->is_new_cluster ? &request.prior->spec : nullptr;
  PendingSetup setup;
  TRY(FindSuppliedChanges(operation, request.spec, prior, setup));
  TRY(FindAbsentPrerequisites(operation, request.spec, prior, admitted.reading.installation,
                              setup));
  TRY(AddMissingNamespaces(operation, request.spec, setup));
  TRY(cluster::CheckAreValid(operation, ListWrittenObjects(setup)));
  return setup;
}

Result<std::vector<ObjectRef>> CheckRemovedEntries(const Operation& operation,
                                                   std::vector<ObjectRef> removed,
                                                   const forecast::PlannedChange& change,
                                                   const forecast::ChangeForecast& forecast) {
  const forecast::Forecast& after = forecast.next_sync.after;
  std::erase_if(removed,
                [&](const ObjectRef& ref) { return checks::WillBeAppliedByFlux(ref, after); });
  std::map<std::string, std::vector<Node>> live;
  for (const ObjectRef& ref : removed) {
    if (!live.contains(ref.ns)) {
      std::vector<Node> objects = TRY(cluster::ListFluxObjects(operation, ref.ns));
      std::erase_if(objects, [&](const Node& object) {
        return forecast.former_objects.dropped.contains(ObjectRef::Of(object));
      });
      live.emplace(ref.ns, std::move(objects));
    }
    TRY(checks::CheckIsNoLongerNeeded(ref, change.desired.build.objects, live.at(ref.ns), after));
  }
  return removed;
}

Status CheckMayApplySetup(const Operation& operation, const PendingSetup& setup) {
  std::vector<Node> objects;
  for (Node& object : ListWrittenObjects(setup)) {
    if (TRY(ResolveKind(operation, ObjectRef::Of(object)))) objects.push_back(std::move(object));
  }
  std::vector<kube::Action> deletions;
  for (const ObjectRef& ref : setup.no_longer_supplied) deletions.push_back({"delete", ref});
  if (objects.empty() && deletions.empty()) return {};
  return WithSummary(
      "The Kubernetes user may not install Flux",
      kube::CheckPermissions(operation.context, operation.cluster(), objects, deletions));
}

// A prerequisite may need a supplied object, such as an image pull Secret.
Status ApplySetup(const Operation& operation, const PendingSetup& setup) {
  TRY(cluster::ApplyPrerequisites(operation, setup.definitions));
  TRY(cluster::ApplySupplied(operation, setup.supplied));
  for (const cluster::PrerequisiteStage& stage : setup.prerequisites)
    TRY(cluster::ApplyPrerequisites(operation, stage));
  return {};
}

Status FinishSetup(const Operation& operation, const Spec& spec, const PendingSetup& setup) {
  std::vector<cluster::SuppliedObject> removed;
  removed.reserve(setup.no_longer_supplied.size());
  for (const ObjectRef& ref : setup.no_longer_supplied) removed.push_back({cluster::StubOf(ref)});
  TRY(cluster::DeleteAll(
      operation, TRY(cluster::FindSuppliedToDelete(operation, spec.namespace_name(), removed))));
  if (!setup.shares_supplied_with_flux) return {};
  const LiveObjects live = TRY(cluster::ReadSupplied(operation, spec.supplied));
  return cluster::ApplySupplied(
      operation, checks::FindSuppliedChanges(spec.supplied, live, operation.warnings));
}

Result<std::vector<std::string>> DescribeSuppliedDrift(
    const Operation& operation, std::span<const cluster::SuppliedObject> supplied) {
  const LiveObjects live = TRY(cluster::ReadSupplied(operation, supplied));
  std::vector<std::string> drift;
  for (const cluster::SuppliedChange& change :
       checks::FindSuppliedChanges(supplied, live, operation.warnings))
    drift.push_back(change.Describe());
  return drift;
}

}  // namespace flux::lifecycle
