#include "internal/checks/sync_source.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/manifests/options.h"
#include "internal/source/ref_choice.h"

namespace flux::checks {
namespace {

using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

std::vector<std::string> NamesOf(const ObjectRefs& refs) {
  std::vector<std::string> names;
  for (const ObjectRef& ref : refs) names.push_back(ref.ToString());
  return names;
}

}  // namespace

Status CheckSourceSecret(const Node& source, const Node& secret) {
  const std::string& type = secret["type"].AsString();
  if (source["kind"].AsString() != manifests::kOciRepository || secret.is_null() ||
      type == "kubernetes.io/dockerconfigjson" || type == "kubernetes.io/dockercfg")
    return {};
  return Refuse("The pull Secret has the wrong type",
                fmt::format("{} has type {}, so Flux would ignore it, and read the registry "
                            "without a login. Give it the type kubernetes.io/dockerconfigjson, "
                            "with the login under the key .dockerconfigjson.",
                            ObjectRef::Of(secret).ToString(), type));
}

Result<Warnings> CheckSourceIsUsable(const forecast::DesiredState& desired,
                                     const cluster::Installation& installation) {
  const source::Followed& followed = desired.followed;
  if (!followed.failure) return {};
  const Error& failure = *followed.failure;
  const bool is_new = !source::FollowSameRef(installation.source, desired.build.source());
  const Node& source = desired.build.source();
  if (is_new && failure.code == ErrorCode::kInvalid &&
      source["kind"].AsString() == manifests::kOciRepository) {
    return Refuse("Flux cannot use the source",
                  fmt::format("Flux would follow {}: {}", followed.description, failure.message));
  }
  if (failure.code != ErrorCode::kNotFound) {
    return Warnings{{"What Flux follows was not checked",
                     fmt::format("Flux follows {}, which this machine cannot read: {}",
                                 followed.description, failure.message)}};
  }
  const std::string missing = fmt::format("Flux is to follow {}, which was not found: {}",
                                          followed.description, failure.message);
  // Some servers hide what a login may not read, and this machine lacks the cluster's identity.
  const bool has_other_login =
      !source["spec"]["serviceAccountName"].is_null() ||
      (!source["spec"]["provider"].is_null() && source["spec"]["secretRef"].is_null());
  if (is_new && !has_other_login && !cluster::InventoryOf(installation.root).empty()) {
    return Refuse("Flux cannot fetch the repository",
                  missing + "\n\nPush it first, or correct sync.url and sync.ref.");
  }
  return Warnings{{"What Flux follows was not found",
                   missing + "\n\nUnless it is pushed first, the wait for the sync will fail."}};
}

Warnings WarnOfUnbuildablePath(const forecast::DesiredState& desired,
                               const forecast::Forecast& after) {
  const Node& root = desired.build.root();
  if (root.is_null() || !desired.followed.revision) return {};
  const std::optional<Error>& fault = after.Find(ObjectRef::Of(root))->unknown;
  if (!fault || (fault->code != ErrorCode::kInvalid && fault->code != ErrorCode::kNotFound))
    return {};
  return {
      {"The synced path does not build",
       fmt::format("Flux builds {} at {}, which fails on this machine: {}",
                   root["spec"]["path"].AsString(), desired.followed.description, fault->message)}};
}

Status CheckOnlyProviderManagesFlux(const forecast::FluxBuild& build,
                                    const forecast::ForecastPair& sync,
                                    const cluster::LiveObjects& kustomizations) {
  ObjectRefs essential;
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (cluster::IsController(object) || cluster::IsSyncObject(ref, build.namespace_name))
      essential.insert(ref);
  }
  for (const auto& [ref, each] : sync.after.kustomizations) {
    if (!each.kustomization["spec"]["kubeConfig"].is_null()) continue;
    ObjectRefs applied = each.objects;
    const forecast::KustomizationForecast* before = sync.before.Find(ref);
    if (each.unknown && before != nullptr && before->input == each.input) {
      const std::vector<ObjectRef> live =
          cluster::InventoryOf(cluster::FindObject(kustomizations, ref));
      applied.insert(live.begin(), live.end());
    }
    std::erase_if(applied, [&](const ObjectRef& object) { return !essential.contains(object); });
    if (applied.empty()) continue;
    return Refuse(
        "The source holds Flux's own manifests",
        fmt::format(
            "{} would apply these from {} in {}, and it and this resource would undo each other's "
            "changes:{}\n\nPoint sync at a tag, a branch or a path without Flux's own directory. "
            "To "
            "keep this source, delete that directory from it, which prunes nothing once this "
            "provider has labelled Flux's objects. Or hide the directory from Flux, with "
            "sync.source_spec = {{ ignore = \"**/{}/\" }}. Then apply again.",
            ref.ToString(), Quote(each.kustomization["spec"]["path"].AsString()),
            each.source->ref.ToString(), Bullets(NamesOf(applied)), build.namespace_name));
  }
  return {};
}

Warnings WarnOfFormerSync(const forecast::FormerObjects& former,
                          const cluster::Installation& installation) {
  Warnings warnings;
  if (former.ends_sync) {
    warnings.push_back(
        {"Flux will stop syncing",
         fmt::format("The configuration has no sync, so {} is deleted. The {} objects that it has "
                     "applied stay in the cluster, and it no longer updates them.",
                     ObjectRef::Of(installation.root).ToString(),
                     cluster::InventoryOf(installation.root).size())});
  }
  for (const auto& [source, users] : former.sources_in_use) {
    warnings.push_back(
        {"The former source is kept",
         fmt::format(
             "{} is no longer the root source, but these still refer to it:{}\n\nPoint "
             "them at another source. The next apply that changes anything then deletes it.",
             source.ToString(), Bullets(NamesOf(users)))});
  }
  return warnings;
}

}  // namespace flux::checks
