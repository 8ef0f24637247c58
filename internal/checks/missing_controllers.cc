#include "internal/checks/missing_controllers.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "internal/base/strings.h"
#include "internal/manifests/deployment.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;

struct OptionalKind {
  std::string_view kind;
  std::string_view crd;
  std::string_view controller;

  std::string_view group() const { return crd.substr(crd.find('.') + 1); }
};

// The kinds of the optional controllers. source-controller and kustomize-controller are always
// installed.
constexpr auto kOptionalKinds = std::to_array<OptionalKind>({
    {"HelmRelease", "helmreleases.helm.toolkit.fluxcd.io", "helm-controller"},
    {"Alert", "alerts.notification.toolkit.fluxcd.io", "notification-controller"},
    {"Provider", "providers.notification.toolkit.fluxcd.io", "notification-controller"},
    {"Receiver", "receivers.notification.toolkit.fluxcd.io", "notification-controller"},
    {"ImagePolicy", "imagepolicies.image.toolkit.fluxcd.io", "image-reflector-controller"},
    {"ImageRepository", "imagerepositories.image.toolkit.fluxcd.io", "image-reflector-controller"},
    {"ImageUpdateAutomation", "imageupdateautomations.image.toolkit.fluxcd.io",
     "image-automation-controller"},
    {"ArtifactGenerator", "artifactgenerators.source.extensions.fluxcd.io", "source-watcher"},
});

std::string_view AttributeFor(std::string_view controller) {
  const bool is_standard =
      controller == "helm-controller" || controller == "notification-controller";
  return is_standard ? "components" : "components_extra";
}

// Returns the optional controller that reconciles `object`, or "" if it needs none.
std::string_view ControllerFor(const ObjectRef& object) {
  const auto* found = std::ranges::find_if(kOptionalKinds, [&](const OptionalKind& known) {
    return known.kind == object.kind && known.group() == object.group();
  });
  return found == kOptionalKinds.end() ? "" : found->controller;
}

std::set<std::string_view> FindInstalled(const forecast::Forecast& forecast,
                                         std::span<const Node> target,
                                         std::span<const Node> live_crds,
                                         std::string_view namespace_name) {
  std::set<std::string_view> installed;
  for (const Node& object : target) installed.insert(manifests::ControllerOf(object));
  for (const auto& [ref, object] : forecast.declared) {
    installed.insert(manifests::ControllerOf(object));
  }
  for (const Node& crd : live_crds) {
    const auto* found = std::ranges::find(kOptionalKinds, cluster::NameOf(crd), &OptionalKind::crd);
    if (found != kOptionalKinds.end() && !cluster::IsPartOfInstance(crd, namespace_name)) {
      installed.insert(found->controller);
    }
  }
  return installed;
}

}  // namespace

Warnings CheckKindsHaveControllers(const forecast::Forecast& forecast, std::span<const Node> target,
                                   std::span<const Node> live_crds,
                                   std::string_view namespace_name) {
  const std::set<std::string_view> installed =
      FindInstalled(forecast, target, live_crds, namespace_name);
  std::map<std::string_view, std::vector<std::string>> objects_by_controller;
  for (const auto& [ref, predicted] : forecast.kustomizations) {
    const Node& spec = predicted.kustomization["spec"];
    if (!spec["kubeConfig"].is_null()) continue;  // it applies to another cluster
    for (const ObjectRef& object : predicted.objects) {
      const std::string_view controller = ControllerFor(object);
      if (controller.empty() || installed.contains(controller)) continue;
      objects_by_controller[controller].push_back(
          fmt::format("{}, under {}", object.ToString(), ref.ToString()));
    }
  }
  Warnings warnings;
  for (const auto& [controller, objects] : objects_by_controller) {
    warnings.push_back(
        {"The repository uses a controller that is not installed",
         fmt::format("These objects need {0}, which this configuration does not install:{1}\n\nAdd "
                     "\"{0}\" to {2}, or remove the objects from the source.",
                     controller, Bullets(objects), AttributeFor(controller))});
  }
  return warnings;
}

}  // namespace flux::checks
