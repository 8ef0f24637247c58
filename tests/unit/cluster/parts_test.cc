#include "internal/cluster/parts.h"

#include <gtest/gtest.h>

#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;
constexpr const char* kPartOf = "app.kubernetes.io/part-of: flux";
constexpr const char* kReleaseLabels =
    "app.kubernetes.io/part-of: flux, app.kubernetes.io/instance: ns";
constexpr const char* kRootLabels =
    "kustomize.toolkit.fluxcd.io/name: ns, kustomize.toolkit.fluxcd.io/namespace: ns";

Node Live(const ObjectRef& ref, const std::string& labels) {
  Node object = StubOf(ref);
  object.Ensure({"metadata", "labels"}) = FromYaml("{" + labels + "}");
  return object;
}

TEST(IsPartOfInstallation, UsesNamesAndLabels) {
  const ObjectRef controller = ControllerRef("ns", "helm-controller");
  const ObjectRef web = ControllerRef("ns", "web");
  const std::string all_labels = std::string(kReleaseLabels) + ", " + kRootLabels;
  const struct {
    const char* name;
    ObjectRef ref;
    std::string labels;
    bool is_part;
    bool is_owned = false;
    const char* common_labels = "";
  } cases[] = {
      {"a controller with the release's labels", controller, kReleaseLabels, true},
      {"a controller that the root applied", controller, kRootLabels, true},
      {"a controller that the resource owns", controller, "", true, true},
      {"a controller's name alone", controller, "", false},
      {"a controller's name in another namespace", ControllerRef("x", "helm-controller"),
       kRootLabels, false},
      {"a role with the namespace in its name",
       {"rbac.authorization.k8s.io/v1", "ClusterRole", "", "flux-edit-ns"},
       kRootLabels,
       true},
      {"another Flux's role",
       {"rbac.authorization.k8s.io/v1", "ClusterRole", "", "flux-edit-x"},
       kRootLabels,
       false},
      {"a CRD",
       {std::string(kCrdApi), std::string(kCrdKind), "", "buckets.source.toolkit.fluxcd.io"},
       kRootLabels,
       true},
      {"a workload", web, kRootLabels, false},
      {"an add-on", web, kPartOf, false},
      {"an unfamiliar name with the release's labels", web, all_labels, true},
      {"an unfamiliar name that the resource owns", web, kPartOf, true, true},
      {"a workload labelled by commonMetadata", web, all_labels, false, false, kReleaseLabels},
      {"a controller labelled by commonMetadata", controller, all_labels, true, false,
       kReleaseLabels},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node root;
    root.Ensure({"spec", "commonMetadata"}) = Live({}, each.common_labels)["metadata"];
    EXPECT_EQ(IsPartOfInstallation(Live(each.ref, each.labels), "ns", root,
                                   each.is_owned ? ObjectRefs{each.ref} : ObjectRefs()),
              each.is_part);
  }
}

TEST(IsInstalledController, NeedsAControllersNameAndALabel) {
  const struct {
    const char* name;
    ObjectRef ref;
    const char* labels;
    bool expected;
  } cases[] = {
      {"a shard", ControllerRef("ns", "source-controller-west"), kPartOf, true},
      {"applied by its own root", ControllerRef("ns", "source-controller"), kRootLabels, true},
      {"applied by another root", ControllerRef("x", "source-controller"), kRootLabels, false},
      {"an add-on", ControllerRef("ns", "tofu-controller"), kPartOf, false},
      {"a Service", {"v1", "Service", "ns", "source-controller"}, kPartOf, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(IsInstalledController(Live(each.ref, each.labels)), each.expected);
  }
}

TEST(IsFluxFinalizer, ExcludesAddOns) {
  EXPECT_TRUE(IsFluxFinalizer("finalizers.fluxcd.io"));
  EXPECT_TRUE(IsFluxFinalizer("source.extensions.fluxcd.io/finalizer"));
  EXPECT_FALSE(IsFluxFinalizer("finalizers.tf.contrib.fluxcd.io"));
}

TEST(ControllerOfKind, KnowsFluxsOwnGroups) {
  const struct {
    const char* name;
    const char* group;
    std::string_view controller;
  } cases[] = {
      {"HelmRelease", "helm.toolkit.fluxcd.io", "helm-controller"},
      {"Kustomization", "kustomize.toolkit.fluxcd.io", "kustomize-controller"},
      {"Alert", "notification.toolkit.fluxcd.io", "notification-controller"},
      {"ArtifactGenerator", "source.extensions.fluxcd.io", "source-watcher"},
      {"HelmChart", "source.toolkit.fluxcd.io", "source-controller"},
      {"ImagePolicy", "image.toolkit.fluxcd.io", "image-reflector-controller"},
      {"ImageUpdateAutomation", "image.toolkit.fluxcd.io", "image-automation-controller"},
      {"Terraform", "infra.contrib.fluxcd.io", ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(ControllerOfKind(each.group, each.name), each.controller);
  }
}

}  // namespace
}  // namespace flux::cluster
