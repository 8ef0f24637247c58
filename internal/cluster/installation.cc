#include "internal/cluster/installation.h"

#include <algorithm>

#include "internal/cluster/parts.h"

namespace flux::cluster {

Installation Installation::Among(const LiveObjects& live, const std::string& namespace_name) {
  Installation found{.namespace_object = FindObject(live, NamespaceRef(namespace_name)),
                     .root = FindObject(live, RootRef(namespace_name))};
  for (const auto& [ref, object] : live) {
    if (found.source.is_null() && IsRootSource(ref, namespace_name)) found.source = object;
    if (kube::IsCrd(object) && IsFluxCrd(ref)) found.crds.push_back(object);
    if (IsController(object) || IsInstalledController(object)) found.controllers.push_back(object);
  }
  return found;
}

LiveObjects Installation::Objects() const {
  LiveObjects live;
  const auto add = [&](const Node& object) {
    if (!object.is_null()) live.emplace(ObjectRef::Of(object), object);
  };
  std::ranges::for_each(crds, add);
  std::ranges::for_each(controllers, add);
  for (const Node* object : {&namespace_object, &source, &root}) add(*object);
  return live;
}

bool Installation::IsRunning() const {
  return std::ranges::any_of(controllers, [](const Node& controller) {
    return NameOf(controller) == kKustomizeController &&
           controller["status"]["readyReplicas"].AsInt() > 0;
  });
}

}  // namespace flux::cluster
