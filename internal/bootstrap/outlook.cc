#include "internal/bootstrap/outlook.h"

#include "internal/cluster/access.h"

namespace flux::bootstrap {
namespace {

std::string KeyOf(const Node& source) {
  return source["spec"]["url"].AsString() + " " + RefChoice::Of(source).ToString();
}

}  // namespace

source::Revision CheckoutOf(const git::Snapshot& commit) {
  return {commit.files, commit.checkout, commit.submodule_at};
}

Result<forecast::Forecast> Outlook::Forecast(const Moment& moment) {
  const auto checkout = [&](const Node& wanted) -> Result<source::Revision> {
    if (ObjectRef::Of(wanted) == ObjectRef::Of(moment.source) ||
        FollowSameRef(wanted, moment.source)) {
      return CheckoutOf(TRY(moment.followed));
    }
    if (moment.our_branch != nullptr && IsOurBranch(wanted)) return CheckoutOf(*moment.our_branch);
    const auto known = commits_.find(KeyOf(wanted));
    if (known != commits_.end()) return CheckoutOf(TRY(known->second));
    return Fail(ErrorCode::kUnavailable, "it is not fetched unless a change affects it");
  };
  return forecast::ForecastTree(task_.context,
                                {.root = moment.root,
                                 .root_source = moment.source,
                                 .flux_directory = moment.flux_directory,
                                 .kustomizations = &kustomizations_,
                                 .checkout = checkout,
                                 .live = [this](const ObjectRef& ref) { return ReadLive(ref); },
                                 .remote = task_.sources().remote_resources.get()});
}

bool Outlook::Fetch(const Node& source) {
  if (source["kind"].AsString() != "GitRepository" || commits_.contains(KeyOf(source)))
    return false;
  commits_.emplace(KeyOf(source), ReadFollowedCommit(task_, repository_, source));
  return true;
}

bool Outlook::IsOurBranch(const Node& source) const {
  const GitSettings& settings = task_.environment.git;
  return IsOurAddress(settings, source["spec"]["url"].AsString()) &&
         RefChoice::Of(source).IsBranch(settings.branch);
}

// Sources are few and often used, so each kind is listed once. Secrets are only ever asked by name.
Result<Node> Outlook::ReadLive(const ObjectRef& ref) {
  if (ref.group().empty()) {
    if (!live_.contains(ref)) live_.emplace(ref, cluster::GetOrNull(task_, ref));
    return live_.at(ref);
  }
  const auto list = [&]() -> Status {
    for (Node& object : TRY(cluster::ListOrEmpty(task_, {ref.api_version, ref.kind}))) {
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

}  // namespace flux::bootstrap
