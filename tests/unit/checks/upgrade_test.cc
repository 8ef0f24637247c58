#include "internal/checks/upgrade.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMapRef;
using test::Controller;
using test::ErrorText;
using test::FromYaml;
using test::Phrases;
using test::RootApplies;
using test::RootObject;
using test::Says;
using test::Stub;
using test::TextOf;

Node Labelled(Node object, const char* version) {
  object.Ensure({"metadata", "labels", "app.kubernetes.io/version"}) = version;
  return object;
}

// Its image belongs to no release, so the label decides its version.
Node ControllerAt(const char* version) {
  return Labelled(FromYaml(Controller("source-controller", "v0.0.1")), version);
}

// The CRD of OCIRepository, which is stored at the last of `versions`.
Node Crd(const std::vector<std::string>& versions = {"v1"}) {
  Node crd = Stub(kube::CrdRef("ocirepositories.source.toolkit.fluxcd.io"),
                  "spec: {group: source.toolkit.fluxcd.io, names: {kind: OCIRepository}}");
  for (const std::string& version : versions) {
    crd.Ensure({"spec", "versions"})
        .Append(Node::Map(
            {{"name", version}, {"served", true}, {"storage", version == versions.back()}}));
  }
  return crd;
}

TEST(CheckIsNoDowngrade, RefusesAnOlderVersionThatTheConfigurationChose) {
  const struct {
    const char* running;
    const char* target;
    Phrases refusal;
    bool is_embedded = false;
  } cases[] = {
      {"v2.8.1", "v2.8.1"},
      {"v2.8.1", "v2.10.0"},
      {"unknown", "v2.8.0"},
      {"v2.8.1", "unknown"},
      {"v2.8.1",
       "v2.8.0",
       {"behind the cluster", "older v2.8.0", "version = \"v2.8.1\", or set allow_downgrade"}},
      {"v2.8.1", "v2.7.0", {"and remove embedded_manifests"}, true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(fmt::format("{} to {}", each.running, each.target));
    const cluster::Installation installation{.controllers = {ControllerAt(each.running)}};
    forecast::DesiredState desired{.build = {"ns", {ControllerAt(each.target)}}};
    EXPECT_TRUE(
        Says(ErrorText(CheckIsNoDowngrade(installation, desired, {.embedded = each.is_embedded})),
             each.refusal));
    desired.unmerged.emplace();
    EXPECT_TRUE(CheckIsNoDowngrade(installation, desired, {}));
  }
}

TEST(MayNeedMigration, IsFalseOnlyIfLabelsAndControllersShowTheTarget) {
  const struct {
    const char* name;
    std::vector<Node> crds;
    const char* running;
    bool may_need;
    const char* target = "v2.8.1";
  } cases[] = {
      {"the same release", {Labelled(Crd(), "v2.8.1")}, "v2.8.1", false},
      {"no CRDs", {}, "v2.7.0", false},
      {"an older CRD", {Labelled(Crd(), "v2.7.0")}, "v2.8.1", true},
      {"older controllers", {Labelled(Crd(), "v2.8.1")}, "v2.7.0", true},
      {"a CRD that the target lacks",
       {Labelled(Stub(kube::CrdRef("a.b")), "v2.7.0")},
       "v2.8.1",
       false},
      {"labels that name no release", {Labelled(Crd(), "latest")}, "latest", true, "latest"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(MayNeedMigration({.crds = each.crds, .controllers = {ControllerAt(each.running)}},
                               {"ns", {ControllerAt(each.target), Labelled(Crd(), each.target)}}),
              each.may_need);
  }
}

TEST(FindCrdsToMigrate, RefusesAJumpThatStoredObjectsCannotMake) {
  const struct {
    const char* name;
    Node live;
    std::vector<Node> target;
    bool migrates;
    Phrases refusal;
  } cases[] = {
      {"the same versions", Crd(), {Crd()}, false},
      {"a version is dropped", Crd({"v1beta2", "v1"}), {Crd()}, true},
      {"the stored version is dropped",
       Crd({"v1beta2"}),
       {Crd(), ControllerAt("v2.8.1")},
       false,
       {"needs a stop", "stored as v1beta2", "Upgrade to v2.7.", "then go on to v2.8.1"}},
      {"a downgrade",
       Crd(),
       {Crd({"v1beta2"})},
       false,
       {"cannot go to this version", "Flux v2.5.0 lacks"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Result<std::vector<Node>> found =
        FindCrdsToMigrate(std::vector{each.live}, {"ns", each.target}, {.version = "v2.5.0"});
    EXPECT_TRUE(Says(ErrorText(found), each.refusal));
    EXPECT_EQ(found && *found == std::vector{each.live}, each.migrates);
  }
}

TEST(WarnOfOldKubernetes, ComparesMajorAndMinor) {
  EXPECT_TRUE(Says(TextOf(WarnOfOldKubernetes({2, 7, 0}, 1, 31, "v1.31.9-eks")),
                   {"Flux v2.7.0 needs Kubernetes 1.32", "runs v1.31.9-eks"}));
  EXPECT_TRUE(WarnOfOldKubernetes({2, 7, 0}, 1, 32, "v1.32.0-eks").empty());
  EXPECT_TRUE(WarnOfOldKubernetes({2, 7, 0}, 2, 0, "v2.0.0").empty());
}

TEST(WarnOfUnservedVersions, NamesOldFluxObjectsForThisCluster) {
  const forecast::FluxBuild target{"ns", {Crd()}};
  forecast::Forecast predicted =
      RootApplies({{"source.toolkit.fluxcd.io/v1beta2", "OCIRepository", "ns", "old"},
                   {"source.toolkit.fluxcd.io/v1", "OCIRepository", "ns", "current"},
                   ConfigMapRef("web")});
  EXPECT_TRUE(Says(TextOf(WarnOfUnservedVersions(predicted, target)),
                   {"OCIRepository ns/old under ./prod is source.toolkit.fluxcd.io/v1beta2; write "
                    "source.toolkit.fluxcd.io/v1\n"},
                   {"current", "web"}));

  predicted.kustomizations.begin()->second.kustomization =
      RootObject("spec: {kubeConfig: {secretRef: {name: far}}}");
  EXPECT_TRUE(WarnOfUnservedVersions(predicted, target).empty());
}

}  // namespace
}  // namespace flux::checks
