#include "internal/checks/missing_controllers.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using document::Node;
using test::Controller;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Phrases;
using test::Says;
using test::TextOf;

std::string Object(std::string_view group, std::string_view kind) {
  return fmt::format("{{apiVersion: {}/v1, kind: {}, metadata: {{name: web, namespace: ns}}}}",
                     group, kind);
}

TEST(CheckKindsHaveControllers, NamesTheControllerAndTheAttributeToAddItTo) {
  const struct {
    const char* name;
    const char* group;
    const char* kind;
    Phrases warning;
  } cases[] = {
      {"Helm", "helm.toolkit.fluxcd.io", "HelmRelease", {"\"helm-controller\" to components,"}},
      {"notifications",
       "notification.toolkit.fluxcd.io",
       "Alert",
       {"\"notification-controller\" to components,"}},
      {"image scans",
       "image.toolkit.fluxcd.io",
       "ImageRepository",
       {"\"image-reflector-controller\" to components_extra"}},
      {"image updates",
       "image.toolkit.fluxcd.io",
       "ImageUpdateAutomation",
       {"\"image-automation-controller\" to components_extra"}},
      {"generated artifacts",
       "source.extensions.fluxcd.io",
       "ArtifactGenerator",
       {"\"source-watcher\" to components_extra"}},
      {"a required controller", "source.toolkit.fluxcd.io", "HelmRepository", {}},
      {"the same kind in another group", "pkg.crossplane.io", "Provider", {}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const ForecastWorld world{{{"prod/web.yaml", Object(each.group, each.kind)}}};
    EXPECT_TRUE(Says(TextOf(CheckKindsHaveControllers(world.Run(), {}, {}, "ns")), each.warning));
  }
}

Node CrdOf(std::string_view instance) {
  return FromYaml(
      fmt::format("metadata: {{name: imagepolicies.image.toolkit.fluxcd.io, labels: "
                  "{{app.kubernetes.io/part-of: flux, app.kubernetes.io/instance: {}}}}}",
                  instance));
}

TEST(CheckKindsHaveControllers, IsSilentIfAnythingInstallsTheController) {
  const std::string reflector = Controller("image-reflector-controller", "v1.0.0");
  const Phrases warning{"ImagePolicy ns/web, under Kustomization ns/a"};
  const struct {
    const char* name;
    Phrases warning;
    std::vector<Node> target;
    std::vector<Node> crds;
    FileMap files;
  } cases[] = {
      {"only another controller",
       warning,
       {FromYaml(Controller("image-automation-controller", "v1.0.0"))}},
      {"only our own leftover CRD", warning, {}, {CrdOf("ns")}},
      {"the configuration", {}, {FromYaml(reflector)}},
      {"another Flux", {}, {}, {CrdOf("other-flux")}},
      {"the repository", {}, {}, {}, {{"prod/reflector.yaml", reflector}}},
      {"the object is for another cluster",
       {},
       {},
       {},
       {{"prod/a.yaml", FluxKustomization("a", "a", "kubeConfig: {secretRef: {name: far}}")}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    ForecastWorld world{each.files};
    world.files.emplace("prod/a.yaml", FluxKustomization("a", "a"));
    world.files.emplace("a/scan.yaml", Object("image.toolkit.fluxcd.io", "ImagePolicy"));
    EXPECT_TRUE(Says(TextOf(CheckKindsHaveControllers(world.Run(), each.target, each.crds, "ns")),
                     each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
