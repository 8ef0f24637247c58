#include "internal/forecast/change_forecast.h"

#include "internal/source/ref_choice.h"

namespace flux::forecast {
namespace {

void AddIfUnread(const KustomizationForecast& kustomization, const ObjectRef& root_source,
                 std::vector<Node>& unread) {
  const Source& source = *kustomization.source;
  if (!source.artifact && source.ref != root_source) unread.push_back(source.object);
}

}  // namespace

bool MayHaveUnseenFollowers(const PlannedChange& change,
                            const cluster::Installation& installation) {
  const bool was_tried_here =
      !installation.crds.empty() && cluster::IsPartOfFlux(installation.namespace_object);
  return !was_tried_here && installation.root.is_null() && change.former.build &&
         !change.commit.own_changes.empty() && change.commit.base.exists &&
         change.desired.followed.is_our_branch &&
         source::FollowSameRef(change.former.build->source(), change.desired.build.source());
}

bool TakesEffectOnMerge(const PlannedChange& change) {
  return change.desired.unmerged && change.former.build && !change.commit.changes.empty();
}

std::vector<Node> ListAffectedSources(const ForecastPair& pair, const ObjectRef& root_source) {
  std::vector<Node> unread;
  for (const auto& [ref, after] : pair.after.kustomizations) {
    const KustomizationForecast* before = pair.before.Find(ref);
    if (before == nullptr || !after.unknown || before->input == after.input) continue;
    AddIfUnread(*before, root_source, unread);
    AddIfUnread(after, root_source, unread);
  }
  return unread;
}

std::vector<Node> ListUnreadSources(const Forecast& forecast, const ObjectRef& root_source) {
  std::vector<Node> unread;
  for (const auto& [ref, kustomization] : forecast.kustomizations)
    AddIfUnread(kustomization, root_source, unread);
  return unread;
}

}  // namespace flux::forecast
