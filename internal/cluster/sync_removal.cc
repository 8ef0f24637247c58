#include "internal/cluster/sync_removal.h"

#include <algorithm>
#include <array>

#include "internal/cluster/controller_removal.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/suspending.h"

namespace flux::cluster {
namespace {

// Each kind keeps its references in another field, but all of them have a kind and a name.
bool RefersTo(const Node& field, const Node& referrer, const ObjectRef& source) {
  const auto refers = [&](const Node& below) { return RefersTo(below, referrer, source); };
  return (field["kind"].AsString() == source.kind && ReferredSource(field, referrer) == source) ||
         std::ranges::any_of(field.items(), refers) ||
         std::ranges::any_of(field.members(), refers, &Node::Member::value);
}

}  // namespace

// kustomize-controller prunes nothing when a suspended Kustomization is deleted.
Status DeleteRootAndKeepWorkloads(const Connection& cluster, const Installation& installation) {
  const ObjectRef root = ObjectRef::Of(installation.root);
  TRY(Suspend(cluster, installation.root, installation.IsRunning()));
  TRY(DeleteAndWait(cluster, {&root, 1}, [&](const Node& object, Duration /*waited*/) {
    return RemoveFluxFinalizers(cluster, object);
  }));
  return {};
}

Result<ObjectRefs> ListOtherUsersOfSource(const Connection& cluster, const ObjectRef& source) {
  constexpr std::array kKinds{Kind{"helm.toolkit.fluxcd.io", "HelmRelease"},
                              Kind{"image.toolkit.fluxcd.io", "ImageUpdateAutomation"},
                              Kind{"source.extensions.fluxcd.io", "ArtifactGenerator"},
                              Kind{"source.toolkit.fluxcd.io", "HelmChart"}};
  const auto uses_it = [&](const Node& object) { return RefersTo(object["spec"], object, source); };
  std::vector<kube::ListQuery> queries;
  for (const Kind& kind : kKinds)
    queries.push_back({.api_version = kind.api_version, .kind = kind.name, .keep = uses_it});
  ObjectRefs users;
  for (const auto& [ref, object] : TRY(ListAll(cluster, queries))) users.insert(ref);
  return users;
}

}  // namespace flux::cluster
