#include "internal/lifecycle/forecaster.h"

#include "internal/cluster/access.h"
#include "internal/source/ref_choice.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {

Result<forecast::Forecast> Forecaster::Run(const Scenario& scenario) {
  const auto revision_of = [&](const Node& wanted) -> Result<source::Revision> {
    if (ObjectRef::Of(wanted) == ObjectRef::Of(scenario.source) ||
        source::FollowSameRef(wanted, scenario.source))
      return scenario.followed;
    if (scenario.our_branch != nullptr && reader_.repository.IsFollowedBy(wanted))
      return *scenario.our_branch;
    const auto known = revisions_.find(source::FollowedKey(wanted));
    if (known != revisions_.end()) return known->second;
    if (!source::IsReadableKind(wanted))
      return Fail(ErrorCode::kUnavailable, "the provider cannot read that kind of source");
    return Fail(ErrorCode::kUnavailable, "it is not fetched unless a change affects it");
  };
  const auto object_of = [&](const ObjectRef& ref) {
    return scenario.supplied.contains(ref) ? scenario.supplied.at(ref) : ReadLiveObject(ref);
  };
  return forecast::ForecastTree(operation_.context, {.root = scenario.root,
                                                     .root_source = scenario.source,
                                                     .flux_directory = scenario.flux_directory,
                                                     .kustomizations = &kustomizations_,
                                                     .checkout = revision_of,
                                                     .live = object_of,
                                                     .remote = operation_.build_context().remote});
}

bool Forecaster::Fetch(const Node& source) {
  if (!source::IsReadableKind(source) || revisions_.contains(source::FollowedKey(source)))
    return false;
  revisions_.emplace(source::FollowedKey(source),
                     source::ReadRevision(operation_.context, reader_, source));
  return true;
}

// Sources are few and often used, so each kind is listed once. ConfigMaps and Secrets are only ever
// read by name.
Result<Node> Forecaster::ReadLiveObject(const ObjectRef& ref) {
  if (ref.group().empty()) {
    if (!live_.contains(ref)) live_.emplace(ref, cluster::GetOrNull(operation_, ref));
    return live_.at(ref);
  }
  const auto list = [&]() -> Status {
    for (Node& object : TRY(cluster::ListOrEmpty(operation_, {ref.api_version, ref.kind}))) {
      Node source = cluster::StubOf(ObjectRef::Of(object));
      source.Ensure("spec") = object["spec"];
      live_.emplace(ObjectRef::Of(object), std::move(source));
    }
    return {};
  };
  if (!listed_kinds_.contains(ref.kind)) listed_kinds_.emplace(ref.kind, list());
  TRY(listed_kinds_.at(ref.kind));
  return live_.contains(ref) ? live_.at(ref) : Node();
}

}  // namespace flux::lifecycle
