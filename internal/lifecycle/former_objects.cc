#include "internal/lifecycle/former_objects.h"

#include <algorithm>

#include "internal/cluster/installation_reader.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/sync_removal.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/source/ref_choice.h"

namespace flux::lifecycle {
namespace {

// For a Flux that is not self-managed.
Result<ObjectRefs> ListInstalled(const Operation& operation, const Request& request,
                                 const cluster::Installation& installation,
                                 const forecast::PlannedChange& change) {
  if (installation.empty()) return {};
  const std::string& ns = change.namespace_name();
  LiveObjects live = TRY(ReadParts(operation, request.spec));
  for (const char* kind : manifests::kRootSourceKinds) {
    const ObjectRef source = cluster::SourceRef(ns, kind);
    if (kind != request.spec.source_kind())
      live[source] = TRY(cluster::GetOrNull(operation, source, /*metadata_only=*/true));
  }
  ObjectRefs installed = cluster::FindInstalledObjects(live, ns);

  // An imported Flux has no prune labels yet, so the state must say.
  if (request.prior != nullptr && !request.prior->record.has_prune_labels &&
      !change.is_new_cluster) {
    const auto former =
        TRY(forecast::IfItBuilds(BuildConfiguredState(operation, request.prior->spec.files)));
    if (former) installed.merge(forecast::OwnedObjects(former->build, {}));
  }
  return installed;
}

// Deleting a source prunes nothing, but whatever reads it stops being updated.
Result<forecast::FormerObjects> KeepSourcesInUse(const Operation& operation, const std::string& ns,
                                                 const forecast::Forecast& after,
                                                 forecast::FormerObjects sorted) {
  for (const char* kind : manifests::kRootSourceKinds) {
    const ObjectRef source = cluster::SourceRef(ns, kind);
    if (!sorted.dropped.contains(source)) continue;
    ObjectRefs users = TRY(cluster::ListOtherUsersOfSource(operation, source));
    for (const auto& [ref, each] : after.kustomizations) {
      if (each.source->ref == source) users.insert(ref);
    }
    if (users.empty()) continue;
    sorted.dropped.erase(source);
    sorted.sources_in_use[source] = std::move(users);
  }
  return sorted;
}

}  // namespace

Result<ObjectRefs> ListOwnedUntilNow(const Operation& operation, const Request& request,
                                     const cluster::Installation& installation,
                                     const forecast::PlannedChange& change,
                                     const Result<source::Revision>& present) {
  if (!request.spec.is_self_managed())
    return ListInstalled(operation, request, installation, change);
  ObjectRefs listed = cluster::ReadOwnedList(installation.root);
  if (!listed.empty() || installation.empty()) return listed;
  // The installation has no prune labels yet, so the files that it follows must say.
  if (request.prior == nullptr || !present ||
      source::FollowSameRef(installation.source, change.desired.build.source())) {
    return change.desired.followed.is_our_branch ? change.former.owned : ObjectRefs();
  }
  const manifests::FileRecord recorded = request.prior->file_record();
  const auto build = TRY(forecast::IfItBuilds(
      forecast::BuildFlux(operation.build_context(), *present->files, recorded.spec)));
  return build ? forecast::OwnedObjects(*build,
                                        TRY(manifests::UneditedPaths(recorded, *present->files)))
               : ObjectRefs();
}

Result<forecast::FormerObjects> FindFormerObjects(const Operation& operation,
                                                  const forecast::PlannedChange& change,
                                                  const ObjectRefs& owned_until_now,
                                                  const forecast::Forecast& after,
                                                  const LiveObjects& kustomizations) {
  ObjectRefs former;
  for (ObjectRef ref : owned_until_now) {
    if (change.owned.contains(ref) || ref == cluster::RootRef(change.namespace_name())) continue;
    if (cluster::IsClusterScoped(operation, ref)) ref.ns.clear();
    former.insert(std::move(ref));
  }
  if (former.empty()) return {};
  const bool shares_crds =
      std::ranges::any_of(former, cluster::IsFluxCrd) &&
      !TRY(cluster::ListOtherControllers(operation, change.namespace_name())).empty();
  forecast::FormerObjects sorted =
      forecast::SortFormerObjects(former, change, after, kustomizations, shares_crds);
  if (!change.desired.build.is_self_managed)
    return KeepSourcesInUse(operation, change.namespace_name(), after, std::move(sorted));
  if (change.desired.build.root()["spec"]["prune"].AsBool()) return sorted;
  LiveObjects live;
  for (const ObjectRef& ref : sorted.dropped)
    live[ref] = TRY(cluster::GetOrNull(operation, ref, /*metadata_only=*/true));
  return forecast::DropOnlyFluxParts(std::move(sorted), live, change.owned);
}

}  // namespace flux::lifecycle
