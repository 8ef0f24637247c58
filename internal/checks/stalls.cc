#include "internal/checks/stalls.h"

#include "internal/cluster/objects.h"
#include "internal/readiness/predict.h"

namespace flux::checks {

using document::Node;
using kube::ObjectRef;

Result<Warnings> WarnOfStalls(const Node& root, const forecast::Forecast& forecast) {
  if (root.is_null() || forecast.Find(ObjectRef::Of(root))->unknown) return {};
  const auto children_of = [&](const Node& kustomization) -> Result<std::vector<Node>> {
    const forecast::KustomizationForecast* parent = forecast.Find(ObjectRef::Of(kustomization));
    if (parent == nullptr) return {};
    if (parent->unknown) return Fail(ErrorCode::kFailed, "{}", parent->unknown->message);
    std::vector<Node> children;
    for (const ObjectRef& ref : parent->objects) {
      if (const forecast::KustomizationForecast* child = forecast.Find(ref))
        children.push_back(child->kustomization);
    }
    return children;
  };
  std::vector<Node> controllers;
  for (const auto& [ref, object] : forecast.declared) {
    if (cluster::IsController(object)) controllers.push_back(object);
  }
  return readiness::Predict(root, controllers, children_of);
}

}  // namespace flux::checks
