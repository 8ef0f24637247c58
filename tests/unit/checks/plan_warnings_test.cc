#include <gmock/gmock.h>

#include "internal/checks/destination.h"
#include "internal/checks/missing_controllers.h"
#include "internal/checks/unlisted_files.h"
#include "internal/checks/variables.h"
#include "tests/support/forecast_world.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMap;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Must;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

std::string TextOf(const Warnings& warnings) {
  std::string text;
  for (const auto& [summary, detail] : warnings) text += fmt::format("{}\n{}", summary, detail);
  return text;
}

std::string Controller(std::string_view name, std::string_view tag, std::string_view args = "") {
  return fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}, namespace: ns, labels: {{app.kubernetes.io/part-of: flux}}}}
spec: {{template: {{spec: {{containers: [{{name: manager, image: "a/{0}:{1}", args: [{2}]}}]}}}}}})",
                     name, tag, args);
}

std::vector<Node> Running(std::string_view tag, std::string_view args = "") {
  return {FromYaml(Controller("kustomize-controller", tag, args))};
}

ForecastWorld WithChild(std::string_view post_build) {
  return {{{"prod/a.yaml", FluxKustomization("a", "a", fmt::format("postBuild: {}", post_build))},
           {"a/web.yaml", ConfigMap("web", "key: '${zone}'")}}};
}

std::string OnUpgrade(const ForecastWorld& world, std::string_view args = "") {
  return TextOf(CheckVariables(world.Run(), Running("v1.8.5"), Running("v1.9.4", args)));
}

TEST(Variables, AnUnsetOneUnderAChildIsNamedWhileItsControllerIsStrict) {
  const ForecastWorld world = WithChild("{substitute: {region: eu}}");
  const auto named = AllOf(HasSubstr("will stop the sync"),
                           HasSubstr("Kustomization ns/a:\n  - ${zone} in ConfigMap ns/web"));
  const auto with = [&](const std::vector<Node>& target) {
    return TextOf(CheckVariables(world.Run(), target, target));
  };
  EXPECT_THAT(OnUpgrade(world), named);
  EXPECT_THAT(with(Running("v1.9.1")), named);
  EXPECT_THAT(with(Running("v1.8.5", "--feature-gates=StrictPostBuildSubstitutions=true")), named);
  EXPECT_EQ(with(Running("v1.8.5")), "");
  EXPECT_EQ(OnUpgrade(world, "--feature-gates=StrictPostBuildSubstitutions=False"), "");
  EXPECT_EQ(OnUpgrade(world, "--watch-label-selector=shard=west"), "");
}

TEST(Variables, NoStopIsClaimedForAConfigMapThatTheSameApplyMayCreate) {
  EXPECT_EQ(OnUpgrade(WithChild("{substituteFrom: [{kind: ConfigMap, name: vars}]}")), "");

  const ForecastWorld optional = WithChild(
      "{substitute: {a: b}, substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}");
  EXPECT_EQ(TextOf(CheckVariables(optional.Run(), {}, Running("v1.9.4"))), "");
  EXPECT_THAT(OnUpgrade(optional),
              AllOf(HasSubstr("no value until ConfigMap ns/vars"), Not(HasSubstr("stop"))));
}

TEST(Variables, AnUpgradeListsTheKustomizationsThatCannotBeRead) {
  const ForecastWorld world{
      {{"prod/a.yaml", FluxKustomization("a", "", "sourceRef: {kind: OCIRepository}")},
       {"prod/b.yaml",
        FluxKustomization("b", "",
                          "sourceRef: {kind: OCIRepository}, postBuild: {substitute: {a: b}}")}}};
  EXPECT_THAT(OnUpgrade(world),
              AllOf(HasSubstr("Kustomization ns/b: "), Not(HasSubstr("Kustomization ns/a: "))));
}

TEST(Variables, ANameThatFluxRefusesIsNamedWhereverItIsDefined) {
  constexpr const char* kFromVars = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
  const std::string vars = ConfigMap("vars", "cluster-name: hidden, fine_1: a");
  const auto names = [](std::string_view whose) {
    return AllOf(HasSubstr(fmt::format("\"cluster-name\", of Kustomization ns/{}", whose)),
                 Not(HasSubstr("hidden")), Not(HasSubstr("fine_1")));
  };
  EXPECT_THAT(OnUpgrade(WithChild("{substitute: {cluster-name: hidden, zone: a}}")), names("a"));
  EXPECT_THAT(OnUpgrade({{{"prod/a.yaml", FluxKustomization("a", "a", kFromVars)},
                          {"prod/vars.yaml", vars},
                          {"a/web.yaml", ConfigMap("web")}}}),
              names("a"));
  ForecastWorld live{{{"prod/web.yaml", ConfigMap("web")}}, kFromVars};
  live.others[kube::ObjectRef::Of(FromYaml(vars))] = FromYaml(vars);
  EXPECT_THAT(OnUpgrade(live), names("ns"));
}

TEST(MissingControllers, AKindIsNamedUnlessSomethingInstallsItsController) {
  ForecastWorld world{{{"prod/a.yaml", FluxKustomization("a", "a")},
                       {"a/scan.yaml",
                        "{apiVersion: image.toolkit.fluxcd.io/v1, kind: ImagePolicy, metadata: "
                        "{name: web, namespace: ns}}"}}};
  const auto check = [&](const std::vector<Node>& target, const std::vector<Node>& crds = {}) {
    return TextOf(CheckKindsHaveControllers(world.Run(), target, crds, "ns"));
  };
  const auto crd_of = [](std::string_view instance) {
    return FromYaml(
        fmt::format("metadata: {{name: imagepolicies.image.toolkit.fluxcd.io, labels: "
                    "{{app.kubernetes.io/part-of: flux, app.kubernetes.io/instance: {}}}}}",
                    instance));
  };
  const std::string reflector = Controller("image-reflector-controller", "v1.0.0");
  const auto named = AllOf(HasSubstr("ImagePolicy ns/web, under Kustomization ns/a"),
                           HasSubstr("\"image-reflector-controller\" to components_extra"));

  EXPECT_THAT(check({FromYaml(Controller("image-automation-controller", "v1.0.0"))}), named);
  EXPECT_THAT(check({}, {crd_of("ns")}), named);
  EXPECT_EQ(check({FromYaml(reflector)}), "");
  EXPECT_EQ(check({}, {crd_of("other-flux")}), "");
  world.files["prod/reflector.yaml"] = reflector;
  EXPECT_EQ(check({}), "");
  world.files.erase("prod/reflector.yaml");
  world.files["prod/a.yaml"] = FluxKustomization("a", "a", "kubeConfig: {secretRef: {name: far}}");
  EXPECT_EQ(check({}), "");
}

TEST(UnlistedFiles, OnlyManifestsThatNoBuildReadsAreFound) {
  ForecastWorld world{{{"prod/ns/kustomization.yaml", "resources: [child.yaml]"},
                       {"prod/ns/child.yaml", FluxKustomization("child", "prod/ns/sub")},
                       {"prod/ns/sub/web.yaml", ConfigMap("web")},
                       {"prod/ns/forgotten.yaml", ConfigMap("forgotten")},
                       {"prod/ns/.sops.yaml", ""},
                       {"prod/ns/README.md", ""}}};
  std::set<std::string> paths;
  for (const auto& [path, content] : world.files) paths.insert(path);
  EXPECT_THAT(FindUnreadManifests(world.Run(), paths), ElementsAre("prod/ns/forgotten.yaml"));
  world.files["prod/kustomization.yaml"] = "resources: [missing.yaml, ns/forgotten.yaml]";
  EXPECT_THAT(FindUnreadManifests(world.Run(), paths), ElementsAre());
}

TEST(Destination, ANewBranchIsNamedWithItsNearMatch) {
  const std::vector<std::string> branches{"main", "production", "release-1"};
  const auto check = [&](const char* name) { return TextOf(CheckNewBranch(name, branches, true)); };
  EXPECT_THAT(check("mian"), EndsWith("from the default branch. Did you mean \"main\"?"));
  EXPECT_THAT(check("master"), EndsWith("Did you mean \"main\"?"));
  EXPECT_THAT(check("prodcuton"), EndsWith("Did you mean \"production\"?"));
  EXPECT_THAT(check("release-2"), EndsWith("from the default branch."));
  EXPECT_THAT(TextOf(CheckNewBranch("flux", branches, false)), EndsWith("with no history."));
  EXPECT_EQ(TextOf(CheckNewBranch("main", {}, false)), "");
}

TEST(Destination, ANewPathIsNamedOnlyIfItLooksLikeASlipOrIsAMove) {
  FileMap map{{"clusters/staging/apps.yaml", ""}, {"clusters/tests", ""}};
  for (const char* name : {"a", "production", "prod-1", "prod-eu", "eu-west-1a", "northeurope"}) {
    map[fmt::format("clusters/{}/ns/gotk-sync.yaml", name)] = "";
  }
  const MemoryFiles files(map);
  const auto check = [&](const std::string& path, bool moves = false) {
    return TextOf(Must(CheckNewPath(files, path, "ns", moves)));
  };
  for (const auto& [given, meant] :
       {std::pair("clusters/prodution", "clusters/production"),
        std::pair("clusters/Production", "clusters/production"),
        std::pair("clusters/prod_1", "clusters/prod-1"),
        std::pair("clusters/stagnig", "clusters/staging"),
        std::pair("clusters/stageng2", "clusters/staging"),
        std::pair("cluster/stagin", "clusters/staging"), std::pair("cluster/new", "clusters")}) {
    EXPECT_THAT(check(given), EndsWith(fmt::format("Did you mean \"{}\"?", meant))) << given;
  }
  for (const char* name : {"staging", "b", "prod-2", "prod-us", "prod", "eu-west-1b", "eu-east-1a",
                           "southeurope", "staging2", "test", "staging/new"}) {
    EXPECT_EQ(check(fmt::format("clusters/{}", name)), "") << name;
  }
  EXPECT_EQ(check("", true), "");
  EXPECT_THAT(check("clusters/b", true), EndsWith("only Flux's own files in it."));
}

}  // namespace
}  // namespace flux::checks
