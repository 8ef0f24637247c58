#include "internal/lifecycle/forecast.h"

#include <algorithm>
#include <utility>

#include "internal/base/clock.h"
#include "internal/checks/variables.h"
#include "internal/cluster/access.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/former_objects.h"
#include "internal/forecast/move.h"
#include "internal/forecast/transient_losses.h"
#include "internal/lifecycle/forecaster.h"
#include "internal/lifecycle/former_objects.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/ref_choice.h"
#include "internal/source/revision.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {
namespace {

// A source may lead to further sources, and each round fetches one layer of them.
constexpr int kMaxFetchRounds = 5;
// For the sources on which only a warning depends.
constexpr Duration kTimeForOptionalFetches = std::chrono::seconds(15);

Result<source::Revision> FollowedRevision(const source::Followed& followed) {
  if (followed.revision) return *followed.revision;
  return Fail(ErrorCode::kUnavailable, "this machine cannot read {}{}", followed.description,
              followed.failure ? ": " + followed.failure->message : "");
}

// For Scenario::supplied.
LiveObjects SuppliedAfter(const Request& request) {
  LiveObjects supplied;
  if (request.prior != nullptr) {
    for (const cluster::SuppliedObject& former : request.prior->spec.supplied)
      supplied[former.ref()];
  }
  for (const cluster::SuppliedObject& each : request.spec.supplied)
    supplied[each.ref()] = each.object;
  return supplied;
}

// For Scenario::supplied: what the provider creates before it opens a pull request.
Result<LiveObjects> SuppliedBeforeMerge(const Operation& operation, const Spec& spec) {
  LiveObjects supplied;
  for (const cluster::SuppliedObject& each : spec.supplied) {
    if (TRY(cluster::GetOrNull(operation, each.ref())).is_null())
      supplied[each.ref()] = each.object;
  }
  return supplied;
}

// What the live root source would fetch if nothing were changed.
Result<source::Revision> ReadPresentRevision(const Operation& operation, const Request& request,
                                             const Reading& reading,
                                             const forecast::PlannedChange& change,
                                             const LiveObjects& kustomizations) {
  const Node& source = reading.installation.source;
  if (kustomizations.empty() || source.is_null())
    return Fail(ErrorCode::kNotFound, "there is no source");
  if (source::FollowSameRef(source, change.desired.build.source())) {
    if (!change.desired.followed.is_our_branch) return FollowedRevision(change.desired.followed);
    const source::Branch& base = change.commit.base;
    if (!request.undo_of_additions.empty()) return base.tip.WithChanges(request.undo_of_additions);
    if (base.exists) return base.tip;
  }
  return source::ReadLiveRevision(operation.context,
                                  ReaderFor(operation, request.spec, reading.repository), source);
}

class SyncForecaster {
 public:
  SyncForecaster(const Operation& operation, const Request& request, const Reading& reading,
                 const forecast::PlannedChange& change, const LiveObjects& kustomizations)
      : operation_(operation),
        request_(request),
        reading_(reading),
        change_(change),
        kustomizations_(kustomizations),
        forecaster_(operation, ReaderFor(operation, request.spec, reading.repository),
                    kustomizations),
        present_(ReadPresentRevision(operation, request, reading, change, kustomizations)) {}

  const Result<source::Revision>& present() const { return present_; }

  // The sync in which the live cluster goes over to `followed`, which the root source `source`
  // names.
  Result<forecast::ForecastPair> SyncTo(const Node& source,
                                        const Result<source::Revision>& followed) {
    return SyncTo(source, followed, SuppliedAfter(request_));
  }

  Result<forecast::ForecastPair> SyncTo(const Node& source,
                                        const Result<source::Revision>& followed,
                                        const LiveObjects& supplied) {
    const cluster::Installation& installation = reading_.installation;
    const forecast::PlannedCommit& commit = change_.commit;
    const Spec& spec = request_.spec;
    const std::string directory =
        spec.is_self_managed() ? TRY(manifests::PathsOf(spec.files)).directory : "";
    const bool has_root = kustomizations_.contains(ObjectRef::Of(installation.root));
    const Node live_root = has_root ? cluster::WithRealPath(installation.root) : Node();
    forecast::ForecastPair sync;
    int round = 0;
    do {
      sync.after = TRY(forecaster_.Run(
          {source, change_.desired.build.root(), directory, followed, &commit.after, supplied}));
      if (kustomizations_.empty()) return sync;
      sync.before =
          TRY(forecaster_.Run({installation.source, live_root, change_.former.directory, present_,
                               commit.base.exists ? &commit.base.tip : nullptr}));
    } while (++round < kMaxFetchRounds &&
             (FetchAffectedSources(sync) || FetchForVariables(sync.after)));
    sync.transient_losses = TRY(forecast::ForecastTransientLosses(
        operation_.context,
        {kustomizations_, sync.before, sync.after, cluster::RootRef(change_.namespace_name()),
         forecast::IsMove(installation, change_.desired.build) && !ReachesFluxUnsuspended(),
         /*files_change=*/!commit.base.exists, operation_.build_context().remote}));
    return sync;
  }

  // For a cluster that follows the provider's branch at `revision`, where Flux's files build
  // `build`.
  Result<forecast::Forecast> OfBranch(const forecast::FluxBuild& build,
                                      const source::Revision& revision) {
    return forecaster_.Run(
        {build.source(), build.root(), change_.former.directory, revision, &revision});
  }

  // The provider cannot hold the root suspended until someone merges a pull request.
  bool ReachesFluxUnsuspended() const {
    return request_.spec.delivery->needs_merge() && !change_.commit.changes.empty() &&
           reading_.repository.IsFollowedBy(reading_.installation.source);
  }

 private:
  bool FetchAffectedSources(const forecast::ForecastPair& sync) {
    bool fetched = false;
    for (const Node& source :
         forecast::ListAffectedSources(sync, change_.desired.build.source_ref()))
      fetched |= forecaster_.Fetch(source);
    return fetched;
  }

  // When substitution becomes strict, the plan warns of unset variables in every Kustomization,
  // whatever its source.
  bool FetchForVariables(const forecast::Forecast& after) {
    if (!request_.is_plan ||
        !checks::BecomesStrict(reading_.installation.controllers, change_.desired.build.objects))
      return false;
    bool fetched = false;
    for (const Node& source :
         forecast::ListUnreadSources(after, change_.desired.build.source_ref())) {
      if (operation_.context.clock().Now() - started_ > kTimeForOptionalFetches) break;
      fetched |= forecaster_.Fetch(source);
    }
    return fetched;
  }

  const Operation& operation_;
  const Request& request_;
  const Reading& reading_;
  const forecast::PlannedChange& change_;
  const LiveObjects& kustomizations_;
  const TimePoint started_ = operation_.context.clock().Now();
  Forecaster forecaster_;
  const Result<source::Revision> present_;
};

}  // namespace

Result<SharedForecast> ForecastChange(const Operation& operation, const Request& request,
                                      const Reading& reading,
                                      const forecast::PlannedChange& change) {
  const cluster::Installation& installation = reading.installation;
  const forecast::DesiredState& desired = change.desired;
  const forecast::PlannedCommit& commit = change.commit;
  auto result = std::make_shared<forecast::ChangeForecast>();
  if (!installation.crds.empty() || !installation.root.is_null())
    result->kustomizations = TRY(cluster::ListKustomizations(operation));
  SyncForecaster forecaster(operation, request, reading, change, result->kustomizations);

  const ObjectRefs owned_until_now =
      TRY(ListOwnedUntilNow(operation, request, installation, change, forecaster.present()));
  // A root that is deleted leaves its objects alone, so it has no part in any forecast.
  const ObjectRef root = cluster::RootRef(change.namespace_name());
  const bool ends_sync = !desired.build.has_sync() && owned_until_now.contains(root) &&
                         result->kustomizations.erase(root) > 0;
  result->next_sync =
      TRY(desired.build.has_sync()
              ? forecaster.SyncTo(desired.build.source(), FollowedRevision(desired.followed))
              : forecaster.SyncTo(installation.source, forecaster.present()));
  result->former_objects = TRY(FindFormerObjects(operation, change, owned_until_now,
                                                 result->next_sync.after, result->kustomizations));
  result->former_objects.ends_sync = ends_sync;
  // What Git has dropped is not the provider's to delete.
  if (request.spec.git_owns_files())
    result->former_objects.released.merge(std::exchange(result->former_objects.dropped, {}));

  if (forecaster.ReachesFluxUnsuspended() && !request.spec.supplied.empty()) {
    const LiveObjects supplied = TRY(SuppliedBeforeMerge(operation, request.spec));
    result->unattended_sync = TRY(
        forecaster.SyncTo(desired.build.source(), FollowedRevision(desired.followed), supplied));
  }
  if (forecast::MayHaveUnseenFollowers(change, installation))
    result->followers = TRY(forecaster.OfBranch(*change.former.build, commit.base.tip));
  if (forecast::TakesEffectOnMerge(change) && !result->kustomizations.empty()) {
    forecast::ForecastPair& merge = result->once_merged.emplace();
    merge.before = TRY(forecaster.OfBranch(*change.former.build, commit.base.tip));
    merge.after = TRY(forecaster.OfBranch(*desired.unmerged, commit.after));
  }
  const Node& onward =
      cluster::FindObject(result->next_sync.after.declared, ObjectRef::Of(desired.build.source()));
  if (desired.agreement == forecast::RefAgreement::kRedirected && !onward.is_null()) {
    result->redirected_sync = TRY(forecaster.SyncTo(
        onward, reading.repository.IsFollowedBy(onward)
                    ? commit.after
                    : source::ReadRevision(operation.context,
                                           ReaderFor(operation, request.spec, reading.repository),
                                           onward)));
  }
  return result;
}

}  // namespace flux::lifecycle
