#include "internal/checks/prune_guard.h"

#include "internal/checks/pruning.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/move.h"

namespace flux::checks {
namespace {

using cluster::LiveObjects;
using cluster::ObjectRefs;
using kube::ObjectRef;

LossReview StartReview(const LiveObjects& kustomizations, const forecast::ForecastPair& sync,
                       ObjectRefs exempt, Removals removals, bool root_is_suspended) {
  exempt.insert(removals.dropped.begin(), removals.dropped.end());
  exempt.insert(removals.delisted.begin(), removals.delisted.end());
  Risks candidates = FindRisks({kustomizations, sync.before, sync.after, sync.transient_losses,
                                removals.root, root_is_suspended, std::move(exempt)});
  return {kustomizations, std::move(candidates), std::move(removals)};
}

// The resource's own objects that the root builds before the commit is merged, and not afterwards.
ObjectRefs FindDroppedOnMerge(const forecast::PlannedChange& change,
                              const forecast::ForecastPair& merge) {
  const ObjectRef root = cluster::RootRef(change.namespace_name());
  ObjectRefs dropped = change.former.owned;
  std::erase_if(dropped, [&](const ObjectRef& ref) {
    return cluster::ContainsObject(merge.after.Find(root)->objects, ref) ||
           !cluster::ContainsObject(merge.before.Find(root)->objects, ref);
  });
  return dropped;
}

}  // namespace

std::vector<LossReview> StartLossReviews(const forecast::PlannedChange& change,
                                         const cluster::Installation& installation,
                                         const forecast::ChangeForecast& forecast, bool were_ours) {
  const LiveObjects& live = forecast.kustomizations;
  const ObjectRef root = cluster::RootRef(change.namespace_name());
  const bool is_suspended = cluster::IsSuspendedByProvider(installation.root) &&
                            installation.root["spec"]["suspend"].AsBool();
  // After a move the same override may find other files, so what it lacks there was not asked for.
  const bool may_delist = !forecast::IsMove(installation, change.desired.build) &&
                          change.commit.base.exists && change.desired.followed.is_our_branch;
  const Removals removals{forecast.former_objects.dropped,
                          may_delist ? change.delisted : ObjectRefs(), root, were_ours};

  ObjectRefs exempt = change.owned;
  for (const auto& [source, users] : forecast.former_objects.sources_in_use) exempt.insert(source);

  std::vector<LossReview> reviews;
  if (live.empty() && removals.dropped.empty()) return reviews;
  reviews.push_back(StartReview(live, forecast.next_sync, exempt, removals, is_suspended));
  if (const std::optional<forecast::ForecastPair>& merge = forecast.once_merged) {
    reviews.push_back(
        StartReview(live, *merge, change.owned,
                    {FindDroppedOnMerge(change, *merge), change.delisted, root, were_ours},
                    /*root_is_suspended=*/false));
  }
  if (forecast.redirected_sync) {
    reviews.push_back(
        StartReview(live, *forecast.redirected_sync, change.owned, removals, is_suspended));
  }
  if (forecast.unattended_sync)
    reviews.push_back(StartReview(live, *forecast.unattended_sync, exempt, removals, is_suspended));
  return reviews;
}

Result<Warnings> CheckUnseenFollowers(const forecast::PlannedChange& change,
                                      const forecast::ChangeForecast& forecast, bool allow_prune) {
  if (!forecast.followers) return {};
  return CheckRisks(
      FindRisksToFollowers(*forecast.followers, forecast.next_sync.after, change.former.owned),
      allow_prune);
}

}  // namespace flux::checks
